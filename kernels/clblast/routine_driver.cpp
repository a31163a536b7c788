#include "kernels/clblast/routine_driver.hpp"

#include <algorithm>
#include <chrono>

#include "kernels/clblast/hooks.hpp"
#include "kernels/clblast/library.hpp"
#include "tuner/core/text.hpp"

namespace tuner::kernels::clblast {
namespace {

void require_success(int status) {
  if (status == CL_SUCCESS) return;
  const bool in_build = status == CL_BUILD_PROGRAM_FAILURE || status == CL_INVALID_BUILD_OPTIONS ||
                        status == CL_INVALID_BINARY;
  throw CandidateFailure(in_build ? Status::build_failed : Status::launch_failed,
                         status_text(status));
}

int call_and_finish(const RoutineCall& call, const opencl::Backend& backend) {
  const int status = call.enqueue();
  const int finished = clFinish(backend.queue());
  return status != CL_SUCCESS ? status : finished;
}

}  // namespace

RoutineDriver::~RoutineDriver() { forget_shared_kernels(); }

void RoutineDriver::forget_programs() {
  clear_library();
  forget_shared_kernels();
}

void RoutineDriver::clear_library() {
  if (!compiled_.empty()) clear_programs();
  compiled_.clear();
}

int RoutineDriver::rehearse(const RoutineCall& call, const Kernels& keep) {
  const Hooks hooks({keep.value_or(call.kernels), keep.has_value(),
                     backend_.device().is_cpu() ? Launching::first_group : Launching::not_at_all});
  const int status = call_and_finish(call, backend_);
  if (status == CL_BUILD_PROGRAM_FAILURE && call.programs.size() == 1) return status;
  for (const auto& program : call.programs) compiled_.emplace(program, keep);
  return status;
}

void RoutineDriver::build(const RoutineCall& call, const std::string& mode) {
  if (mode == untouched) {
    forget_programs();
    // A build may not launch on a GPU, which it does not hold. There the first run compiles.
    if (backend_.device().is_cpu()) require_success(call_and_finish(call, backend_));
    return;
  }
  // The library caches a reduced program under the whole one's key.
  const Kernels keep = mode == reduced ? Kernels(call.kernels) : std::nullopt;
  const auto falls_short = [&](const std::string& program) {
    const auto cached = compiled_.find(program);
    if (cached == compiled_.end() || !cached->second) return false;
    return !keep || !std::ranges::includes(*cached->second, *keep);
  };
  if (std::ranges::any_of(call.programs, falls_short)) clear_library();
  int status = rehearse(call, keep);
  if (keep && (status == CL_BUILD_PROGRAM_FAILURE || status == CL_INVALID_KERNEL_NAME)) {
    if (status == CL_INVALID_KERNEL_NAME) clear_library();
    status = rehearse(call, std::nullopt);  // the reduction may be at fault, not the candidate
  }
  require_success(status);
}

Sample RoutineDriver::run(const RoutineCall& call, const std::string& mode) {
  backend_.before_run();
  std::optional<Hooks> hooks;
  if (mode != untouched)
    hooks.emplace(HookSettings{.makes_events = call.timing != Timing::whole_call});

  using Steady = std::chrono::steady_clock;
  const auto began = Steady::now();
  const int status = call_and_finish(call, backend_);
  Sample sample{.host_ms =
                    std::chrono::duration<double, std::milli>(Steady::now() - began).count()};
  require_success(status);
  if (!hooks) return sample;

  bool ran_as_meant = call.meant.empty();
  bool all_timed = true;
  double others_ms = 0;
  for (const auto& launch : hooks->launches) {
    const bool is_meant = call.meant.contains(launch.kernel);
    ran_as_meant = ran_as_meant || is_meant;
    if (!hooks->settings.makes_events) continue;
    require_success(opencl::execution_status(launch.event));
    const double duration_ms = opencl::duration_ms(launch.event, launch.event);
    all_timed = all_timed && duration_ms >= 0;
    (is_meant || call.timing != Timing::one_of_its_kernels ? sample.device_ms : others_ms) +=
        duration_ms;
  }
  if (all_timed && others_ms + sample.device_ms <= sample.host_ms) sample.host_ms -= others_ms;
  if (!all_timed) sample.device_ms = 0;
  if (!ran_as_meant) {
    throw CandidateFailure(Status::launch_failed, "the library did not launch " +
                                                      join({call.meant.begin(), call.meant.end()}));
  }
  return sample;
}

}  // namespace tuner::kernels::clblast
