// Puts an unrolled sequence on the device.
#pragma once

#include "kernels/spec/sequence.hpp"
#include "tuner/backend/opencl/program.hpp"
#include "tuner/job/executor.hpp"

namespace tuner::kernels::spec {

// `bind` sets a kernel's arguments for one dispatch. Throws opencl::Error.
template <typename Bind>
Sample launch_all(const opencl::Queue& queue, opencl::Program& program,
                  const std::vector<Dispatch>& dispatches, const Bind& bind,
                  opencl::Events events = opencl::Events::timed) {
  opencl::TimedLaunches timed(queue, events);
  for (const auto& dispatch : dispatches) {
    auto* const kernel = program.kernel(dispatch.kernel_name);
    bind(kernel, dispatch);
    const auto& launch = dispatch.launch;
    timed.enqueue(kernel, std::span(launch.global).first(launch.dimensions), launch.local.data());
  }
  return timed.finish();
}

// Blames the candidate for what the driver refuses.
template <typename Action>
auto on_device(const Action& action) {
  try {
    return action();
  } catch (const opencl::Error& error) {
    throw CandidateFailure(Status::launch_failed, error.what());
  }
}

}  // namespace tuner::kernels::spec
