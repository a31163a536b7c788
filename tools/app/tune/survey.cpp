#include "tools/app/tune/survey.hpp"

#include <fmt/core.h>

#include "kernels/spaces.hpp"
#include "tools/app/findings.hpp"
#include "tuner/core/text.hpp"
#include "tuner/measure/limits.hpp"
#include "tuner/measure/sweep.hpp"

namespace tuner::app {
namespace {

// A slow stock set is wanted too, so a survey waits this much longer than a search.
constexpr double survey_patience = 8;
constexpr SamplingPlan survey_plan{.min_runs = 2, .settled_runs = 4, .max_runs = 10, .time_ms = 60};

}  // namespace

int survey_stock_space(SharedResources& shared, const Problem& problem) {
  if (is_sweep(problem)) return 0;
  shared.context.observer->turn_to(problem);
  shared.session.turn_to(problem);
  const auto& subject = shared.session.subject();
  auto wanted = kernels::upstream_configurations(subject.problem, subject.device);
  for (const auto& trial : db::stored_trials(shared.database(), subject)) {
    const bool is_open = trial.status == Status::cut_short || trial.status == Status::timed_out;
    if (!is_open) std::erase(wanted, trial.configuration);
  }
  if (wanted.empty()) return 0;

  shared.context.observer->stage(
      fmt::format("timing {} of the stock tuner", counted(std::ssize(wanted), "set")));
  auto& pool = shared.session.pool();
  Request request{.problem = subject.problem,
                  .configuration = shared.session.installation().current,
                  .plan = survey_plan};
  request.limits = limits_after(run_all(pool, {request}).front(), std::nullopt);
  request.limits.run_s *= survey_patience;
  db::RunRecord record(shared.database(), {.command = "survey", .subject = subject});
  try_each(pool, record, request, wanted, [](const Configuration&) { return std::nullopt; });
  return static_cast<int>(wanted.size());
}

}  // namespace tuner::app
