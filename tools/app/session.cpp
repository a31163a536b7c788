#include "tools/app/session.hpp"

#include <fmt/core.h>

#include "kernels/catalogue.hpp"
#include "kernels/native/catalogue.hpp"
#include "kernels/spaces.hpp"
#include "kernels/spec/user_kernel.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/log.hpp"

namespace tuner::app {
namespace {

double data_bytes(const SessionOptions& options) {
  if (options.calls_bytes) return *options.calls_bytes;
  const auto& kernel = kernels::kernel_for(options.problem);
  kernels::require_fit(kernel, options.problem, options.device);
  double most = kernel.footprint(options.problem).total_bytes;
  for (const auto& problem : options.all_problems) {
    most = std::max(most, kernels::kernel_for(problem).footprint(problem).total_bytes);
  }
  return most;
}

PoolOptions pool_options(const Context& context, const SessionOptions& options) {
  const auto resources = available_resources();
  const auto size = size_pool(resources, options.device,
                              static_cast<std::int64_t>(data_bytes(options)), options.jobs);
  if (size.workers < options.jobs.value_or(resources.cores)) {
    log::info("There is memory for only {} of {} workers.", size.workers,
              options.jobs.value_or(resources.cores));
  }
  return {context.worker_command(), options.device, size, options.began_s, context.stop};
}

}  // namespace

Session::Session(const Context& context, const SessionOptions& options)
    : pool_(pool_options(context, options), options.problem),
      limits_(baseline_limits(options.budget_s)),
      subject_{.device = options.device} {
  const std::string wanted = context.clblast.value_or("");
  const auto& loaded = pool_.installation().software.path;
  if (!wanted.empty() && !loaded.empty() && !std::filesystem::equivalent(wanted, loaded)) {
    throw InputError(fmt::format("{} is not a CLBlast library that this machine can load", wanted));
  }
  settle_on(options.problem);
}

void Session::turn_to(const Problem& problem) {
  pool_.turn_to(problem);
  settle_on(problem);
}

void Session::settle_on(const Problem& problem) {
  installation_ = pool_.installation();
  subject_.problem = problem;
  if (const auto& own = problem.user_kernel) {
    if (!established_.contains(own))
      established_[own] = own->establish(pool_, subject_.device, limits_);
    installation_ = established_.at(own).installation;
    subject_.problem.check_plan = established_.at(own).checks;
  }
  if (kernels::native::kernel_of(problem) != nullptr)
    installation_.current = kernels::default_set(problem, subject_.device);
  subject_.software = installation_.software;
}

}  // namespace tuner::app
