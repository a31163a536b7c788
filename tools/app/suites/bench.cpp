#include "tools/app/suites/bench.hpp"

namespace tuner::app::bench {

std::optional<Timing> Cell::timing() const {
  if (is_failure(trial.status) || trial.measurements.empty()) return std::nullopt;
  const auto& samples = trial.measurements.front().samples;
  return Timing{median_ms(samples), relative_spread(times_ms(samples, trusted_clock(samples)))};
}

Request BenchOptions::request() const {
  constexpr SamplingPlan usual_plan{
      .min_runs = 3, .settled_runs = 11, .max_runs = 21, .time_ms = 500};
  Request made{.plan =
                   trials ? SamplingPlan{.min_runs = *trials, .max_runs = *trials} : usual_plan};
  made.plan.time_ms = std::min(made.plan.time_ms, 1000 * case_limit_s);
  made.limits.run_s = case_limit_s / std::min(made.plan.min_runs, usual_plan.min_runs);
  return made;
}

}  // namespace tuner::app::bench
