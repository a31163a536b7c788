#include "tuner/measure/limits.hpp"

#include <algorithm>

#include "tuner/measure/statistics.hpp"

namespace tuner {
namespace {

// A candidate this much slower than the baseline, or this much slower to compile, is given up.
constexpr double run_limit_factor = 8;
constexpr double least_run_limit_s = 1;
constexpr double build_limit_factor = 4;
constexpr double build_limit_share = 1.0 / 12;  // of the budget: a long one can afford to wait
constexpr double least_build_limit_s = 5;
constexpr double least_baseline_limit_s = 15;

constexpr double much_longer = 2;

}  // namespace

Limits baseline_limits(std::optional<double> budget_s) {
  const double limit_s = std::max(least_baseline_limit_s, budget_s.value_or(3600) / 4);
  return {.build_s = 2 * limit_s, .run_s = limit_s};
}

Limits limits_after(const Trial& baseline, std::optional<double> budget_s, double builds) {
  constexpr double without_baseline_s = 10;
  Limits limits{
      .build_s = std::max({least_build_limit_s, build_limit_factor * baseline.build_s / builds,
                           budget_s ? build_limit_share * *budget_s : 60}),
      .run_s = std::max(without_baseline_s, baseline.device_s)};
  if (!is_failure(baseline.status)) limits.run_s = least_run_limit_s;
  for (const auto& measurement : baseline.measurements) {
    const double call_s = median_ms(measurement.samples, Clock::host) / 1000;
    limits.run_s = std::max(limits.run_s, run_limit_factor * call_s);
  }
  return limits;
}

bool timed_out_compiling(const Trial& trial) {
  return trial.status == Status::timed_out && trial.device_s == 0;
}

bool deserves_more_time(const Trial& trial, const Limits& limits) {
  return timed_out_compiling(trial) && limits.build_s > much_longer * trial.build_s;
}

double budget_to_retry_s(double build_s) {
  constexpr double margin = 1.5;
  return margin * much_longer * build_s / build_limit_share;
}

}  // namespace tuner
