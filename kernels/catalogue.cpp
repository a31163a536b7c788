#include "kernels/catalogue.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/clblast/calls/family_plan.hpp"
#include "kernels/native/native_kernel.hpp"
#include "kernels/peaks.hpp"
#include "kernels/peers/executor.hpp"
#include "kernels/spec/executor.hpp"
#include "kernels/spec/user_kernel.hpp"
#include "tuner/backend/opencl/backend.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner::kernels {

const std::vector<const Kernel*>& clblast_kernels() {
  static const auto all = made<Kernel>();
  return all;
}

const std::vector<const Kernel*>& built_in_kernels() {
  static const auto all = [] {
    auto listed = clblast_kernels();
    std::ranges::copy(made<native::NativeKernel>(), std::back_inserter(listed));
    return listed;
  }();
  return all;
}

const Kernel* known_kernel(const std::string& name) {
  const auto& all = built_in_kernels();
  const auto wanted = lower_case(name);
  auto found = std::ranges::find(all, wanted, &Kernel::name);
  if (found == all.end() && !wanted.empty()) {
    found = std::ranges::find(all, wanted,
                              [](const Kernel* kernel) { return kernel->info().stock_program; });
  }
  return found == all.end() ? nullptr : *found;
}

const Kernel& find_kernel(const std::string& name) {
  if (const auto* kernel = known_kernel(name)) return *kernel;
  if (lower_case(name).ends_with(".cl"))
    throw InputError(name +
                     " needs a T1 FILE.json that names it, with its parameters and arguments; give "
                     "that to --kernel. tutorial.md shows one");
  throw InputError(fmt::format("unknown kernel '{}'; choose from {}, or name a FILE.json", name,
                               kernel_names()));
}

const Kernel& kernel_for(const Problem& problem) {
  return problem.user_kernel ? *problem.user_kernel : find_kernel(problem.kernel);
}

const Kernel* kernel_of(const Problem& problem) {
  if (problem.user_kernel) return problem.user_kernel.get();
  const auto* kernel = known_kernel(problem.kernel);
  const bool takes_it =
      kernel != nullptr && kernel->name() == problem.kernel && kernel->takes(problem);
  return takes_it ? kernel : nullptr;
}

const Kernel* clblast_kernel_of(const Problem& problem) {
  const auto* kernel = kernel_of(problem);
  return kernel != nullptr && kernel->is_clblasts() ? kernel : nullptr;
}

bool is_for_clblast(const Problem& problem) {
  const auto* kernel = kernel_of(problem);
  return kernel != nullptr ? kernel->is_clblasts() : problem.precision != Precision::unstated;
}

std::string kernel_names() {
  std::vector<std::string> names;
  for (const auto* kernel : built_in_kernels()) names.push_back(kernel->name());
  return join(names);
}

void require_fit(const Kernel& kernel, const Problem& problem, const Device& device) {
  std::vector<std::string> available;
  bool has_precision = false;
  for (const auto precision : kernel.info().precisions) {
    if (!kernel.missing_extension(precision, device).empty()) continue;
    available.push_back(std::to_string(number(precision)));
    has_precision = has_precision || precision == problem.precision;
  }
  if (!has_precision) {
    const auto missing = kernel.missing_extension(problem.precision, device);
    throw InputError(fmt::format(
        "{} has no precision {} on {}{}; choose from {}", kernel.name(), number(problem.precision),
        device.name, missing.empty() ? "" : ", which lacks " + missing, join(available)));
  }
  if (const auto obstacle = kernel.obstacle(problem, device); !obstacle.empty())
    throw InputError(obstacle);
  const auto footprint = kernel.footprint(problem);
  const auto [largest, total, is_addressable] = footprint;
  if (!footprint.fits(device)) {
    throw InputError(fmt::format(
        "{} needs {} of device memory, {} of it in one buffer; {} has {}, and at most {} in one "
        "buffer. Choose a smaller size",
        to_text(problem), format_bytes(total), format_bytes(largest), device.name,
        format_bytes(static_cast<double>(device.global_memory)),
        format_bytes(static_cast<double>(device.max_allocation))));
  }
  if (!is_addressable) {
    throw InputError(to_text(problem) +
                     " has a buffer of more than 2^31 elements, which the kernel cannot address. "
                     "Choose a smaller size");
  }
}

WorkerServices worker_services() {
  return {.list_devices = opencl::take_inventory,
          .make_executor = [](int device, const Problem& problem) {
            // A second context would load the stand-in binaries that the library has cached.
            static const opencl::Backend backend(device);
            if (spec::is_source(problem)) return spec::make_executor(problem, backend);
            if (problem.kernel == peers::problem_name)
              return peers::make_executor(problem, backend);
            if (problem.kernel == peaks::problem_name)
              return peaks::make_executor(problem, backend);
            if (problem.kernel == calls::problem_name)
              return calls::make_executor(problem, backend);
            return find_kernel(problem.kernel).make_executor(problem, backend);
          }};
}

}  // namespace tuner::kernels
