#include "tuner/measure/stopping_rule.hpp"

#include <algorithm>

#include "tuner/measure/statistics.hpp"

namespace tuner {
namespace {

// A leading run this much slower than the median of those after it was still warming up.
constexpr double still_warming = 1.03;
constexpr double agreeing_spread = 0.01;

// Cold caches can double a run shorter than this, and a second one costs next to nothing.
constexpr double cold_start_matters_ms = 2;

}  // namespace

void StoppingRule::add(const Sample& sample, double flush_ms) {
  const double time_ms = median_ms({&sample, 1});
  fastest_ms_ = runs_ == 0 ? time_ms : std::min(fastest_ms_, time_ms);
  ++runs_;
  spent_ms_ += sample.host_ms + flush_ms;
  if (spent_ms_ >= plan_.warm_up_ms || cut_short()) samples_.push_back(sample);
}

bool StoppingRule::cut_short() const {
  const bool has_evidence = runs_ > 1 || fastest_ms_ > cold_start_matters_ms;
  return plan_.cutoff_ms > 0 && has_evidence && fastest_ms_ > plan_.cutoff_ms;
}

bool StoppingRule::done() const {
  if (samples_.empty()) return false;
  if (cut_short()) return true;
  if (runs_ < plan_.min_runs) return false;
  if (std::ssize(samples_) >= plan_.max_runs) return true;
  // A first launch can spend the whole time on the host, loading code.
  const bool needs_second_run = runs_ == 1 && fastest_ms_ <= cold_start_matters_ms;
  if (spent_ms_ >= plan_.time_ms && !needs_second_run) return true;
  const auto settled = settled_samples();
  return std::ssize(settled) >= plan_.settled_runs &&
         relative_spread(times_ms(settled, trusted_clock(settled))) <= agreeing_spread;
}

std::vector<Sample> StoppingRule::settled_samples() const {
  const auto times = times_ms(samples_, trusted_clock(samples_));
  auto first = times.begin();
  while (times.end() - first > 1 && *first > still_warming * median({first + 1, times.end()})) {
    ++first;
  }
  return {samples_.begin() + (first - times.begin()), samples_.end()};
}

}  // namespace tuner
