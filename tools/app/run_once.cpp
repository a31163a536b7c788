#include "tools/app/run_once.hpp"

#include <fmt/core.h>

#include "kernels/catalogue.hpp"
#include "kernels/spec/checks/input_set.hpp"
#include "kernels/spec/user_kernel.hpp"
#include "tools/app/session.hpp"

namespace tuner::app {

void run_once(const Context& context, const DeviceChoice& device, const Problem& problem) {
  Session session(context, {.device = device.resolve(context, kernels::language_of(problem)),
                            .problem = problem,
                            .jobs = 1,
                            .needs_reference = false});
  const auto& parameters = problem.user_kernel->spec().parameters;
  kernels::spec::InputSet inputs;
  inputs.is_reference = true;  // so that the arguments' types are checked in full
  const Request request{.problem = problem,
                        .configuration = parameters.first(1).front(),
                        .shapes = {overlay(inputs.shape(), parameters.sizes)},
                        .plan = {.min_runs = 1, .max_runs = 1, .check_each_run = true},
                        .limits = baseline_limits(std::nullopt)};
  const auto trial = run_all(session.pool(), {request}).front();
  if (is_failure(trial.status))
    throw JobError(fmt::format("{}: {}: {}", problem.kernel, to_text(trial.status), trial.cause));
}

}  // namespace tuner::app
