#include "tools/cli/session.hpp"

#include <fmt/core.h>

#include "kernels/catalogue.hpp"
#include "tuner/error.hpp"

namespace tuner::cli {
namespace {

double data_bytes(const SessionOptions& options) {
  if (options.calls_bytes) return *options.calls_bytes;
  const auto& kernel = kernels::find_kernel(options.problem.kernel);
  kernels::require_fit(kernel, options.problem, options.device);
  double most = kernel.footprint(options.problem).total_bytes;
  for (const auto& problem : options.all_problems) {
    most = std::max(most, kernels::find_kernel(problem.kernel).footprint(problem).total_bytes);
  }
  return most;
}

PoolOptions pool_options(const SessionOptions& options, Observer& observer) {
  const auto resources = available_resources();
  const auto size = size_pool(resources, options.device,
                              static_cast<std::int64_t>(data_bytes(options)), options.jobs);
  if (size.workers < options.jobs.value_or(resources.cores)) {
    observer.note(fmt::format("There is memory for only {} of {} workers.", size.workers,
                              options.jobs.value_or(resources.cores)));
  }
  return {options.command, options.device, size, options.began_s};
}

}  // namespace

Session::Session(const SessionOptions& options, Observer& observer)
    : pool_(pool_options(options, observer), options.problem, observer),
      installation_(pool_.installation()),
      subject_{options.device, installation_.software, options.problem} {
  const auto& wanted = options.command.preload;
  if (!wanted.empty() && !std::filesystem::equivalent(wanted, installation_.software.path)) {
    throw InputError(fmt::format("{} is not a CLBlast library that this machine can load", wanted));
  }
}

void Session::turn_to(const Problem& problem) {
  pool_.turn_to(problem);
  installation_ = pool_.installation();
  subject_.problem = problem;
}

}  // namespace tuner::cli
