#include "tuner/core/tally.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "tuner/core/text.hpp"
#include "tuner/measure/limits.hpp"

namespace tuner {
namespace {

int count_failures(const std::map<Status, int>& statuses) {
  int count = 0;
  for (const auto& [status, trials] : statuses) count += is_failure(status) ? trials : 0;
  return count;
}

}  // namespace

std::string_view to_text(StopReason reason) {
  constexpr std::array names{"budget", "evaluations", "exhausted", "converged"};
  return names.at(static_cast<std::size_t>(reason));
}

void Tally::add_new(const Trial& trial) {
  ++evaluated;
  ++statuses[trial.status];
  build_s += trial.build_s;
  device_s += trial.device_s;
  add(trial);
}

void Tally::add_stored(const Trial& trial) {
  ++reused;
  add(trial);
}

void Tally::add(const Trial& trial) {
  ++all_statuses[trial.status];
  first_causes.emplace(trial.status, trial.cause);
  if (!timed_out_compiling(trial)) return;
  ++compiles_timed_out;
  longest_timed_out_s = std::max(longest_timed_out_s, trial.build_s);
}

int Tally::failed() const { return count_failures(statuses); }

std::string Tally::failures() const {
  std::vector<std::string> kinds;
  for (const auto& [status, count] : all_statuses) {
    if (is_failure(status))
      kinds.push_back(fmt::format("{} {}, such as: {}", count, to_text(status),
                                  lines_of(first_causes.at(status)).front()));
  }
  if (kinds.empty()) return {};
  return fmt::format("{} of {} failed ({})", count_failures(all_statuses),
                     counted(evaluated + reused, "candidate"), join(kinds, "; "));
}

// A wrong result is a verdict on its candidate. Any other failure may be the machine's.
std::string shortfall(const Tally& tally, StopReason stop_reason, double budget_for_trials_s) {
  const int tried = tally.evaluated + tally.reused;
  if (tried == 0) {
    if (stop_reason != StopReason::budget) return {};
    return fmt::format("the budget left no time to try a candidate; give --budget {:.0f}s or more",
                       std::ceil(budget_for_trials_s));
  }
  if (3 * tally.compiles_timed_out >= tried) {
    return fmt::format("{}; --budget {:.0f}s or more gives their compiles enough time to try again",
                       tally.failures(), std::ceil(budget_to_retry_s(tally.longest_timed_out_s)));
  }
  const bool has_verdict = std::ranges::any_of(tally.all_statuses, [&](const auto& entry) {
    const auto [status, count] = entry;
    return !is_failure(status) || (status == Status::wrong_result && 2 * count >= tried);
  });
  if (has_verdict) return {};
  return tally.failures() + "; once that is mended, --retry-failed tries them again";
}

}  // namespace tuner
