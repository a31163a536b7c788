#include "tools/app/session.hpp"

#include <fmt/core.h>

#include "kernels/catalogue.hpp"
#include "kernels/peaks.hpp"
#include "tools/app/device_choice.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/log.hpp"

namespace tuner::app {
namespace {

double data_bytes(const SessionOptions& options) {
  if (options.data_bytes) return *options.data_bytes;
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
  if (options.needs_reference) settle_on(options.problem);
}

void Session::turn_to(const Problem& problem) {
  pool_.turn_to(problem);
  settle_on(problem);
}

void Session::measure_peaks(const Context& context, Precision precision) {
  auto& device = subject_.device = with_label_and_peaks(context, {subject_.device}).front();
  if (device.supports(Language::opencl))
    device.peaks.merge(kernels::peaks::measure(pool_, precision, device));
}

void Session::settle_on(const Problem& problem) {
  kernels::Reference reference{pool_.installation()};
  const auto* kernel = kernels::kernel_of(problem);
  if (const auto known = established_.find(kernel); known != established_.end()) {
    reference = known->second.second;
  } else if (kernel != nullptr) {
    reference = kernel->establish(problem, subject_.device, reference.installation, pool_, limits_);
    if (reference.checks) established_[kernel] = {problem, reference};
  }
  installation_ = reference.installation;
  subject_.problem = problem;
  subject_.problem.check_plan = reference.checks;
  subject_.software = installation_.software;
}

}  // namespace tuner::app
