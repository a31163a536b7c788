// Binds arguments and launches, for users' kernels and the native ones.
#pragma once

#include "kernels/spec/sequence.hpp"
#include "tuner/job/executor.hpp"

namespace tuner::kernels::spec {

// An ArgumentIndex picks one of `values`. Throws CandidateFailure.
inline Sample launch_all(const Backend& backend, const CompiledProgram& program,
                         const std::vector<Dispatch>& dispatches,
                         const std::vector<KernelArgument>& values, Events events = Events::timed) {
  std::vector<KernelLaunch> launches;
  for (const auto& [kernel_name, grid, arguments] : dispatches) {
    auto& bound = launches.emplace_back(KernelLaunch{kernel_name, grid}).arguments;
    for (const auto& argument : arguments) {
      if (const auto* index = std::get_if<ArgumentIndex>(&argument)) {
        bound.push_back(values[index->value]);
      } else {
        bound.push_back(
            {"the value of an expression", scalar_of(std::get<std::int32_t>(argument))});
      }
    }
  }
  return on_device([&] {
    backend.before_run();
    return backend.launch(program, launches, events);
  });
}

}  // namespace tuner::kernels::spec
