// What a tuning job found.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tuner/core/tally.hpp"
#include "tuner/core/trial.hpp"
#include "tuner/measure/statistics.hpp"

namespace tuner {

// One configuration's part in an interleaved final.
struct Standing {
  Configuration configuration;
  bool is_baseline = false;
  Clock clock = Clock::device;
  double time_ms = 0;  // the median
  double spread = 0;   // see relative_spread
  std::vector<Sample> samples;
};

struct TuningResult {
  Standing best;                       // verified
  std::optional<Standing> baseline;    // absent if the current parameters failed
  std::optional<Standing> restricted;  // the best within the job's restriction; verified
  std::vector<ObservedError> errors;   // in the best's verification
  std::optional<Trial> baseline_failure;
  std::vector<Standing> ties;   // finalists that cannot be told from the best
  std::vector<Trial> rejected;  // finalists that failed the final or their verification
  Tally tally;
  StopReason stop_reason = StopReason::budget;
  double search_ended_s = 0;
  std::string shortfall;  // why it says little that the baseline has won; mostly empty
};

// Whole calls at one shape, on the host's clock, on either side of a threshold. A path that
// failed, or for which the budget had no time, has no figure.
struct PathTiming {
  Shape shape;
  std::optional<double> direct_ms;
  std::optional<double> indirect_ms;
  std::int64_t scratch_bytes = 0;  // of the indirect path
  std::string failure;
};

// The size below which a library bypasses the tuned kernel.
struct Threshold {
  std::string parameter;
  std::int64_t before = 0;
  std::int64_t after = 0;
  bool winner_is_used = false;  // at the tuned size, under `after`
  PathTiming tuned_size;
  std::vector<PathTiming> moved_shapes;  // examples of other shapes that change path
  std::vector<PathTiming> ladder;  // of a sweep over sizes, which has neither of the two above
};

// Whether the tuned size gets any faster for it.
inline bool is_worth_applying(const Standing& winner, const std::optional<Threshold>& threshold) {
  if (!threshold) return !winner.is_baseline;
  return threshold->winner_is_used &&
         (!winner.is_baseline || threshold->after != threshold->before);
}

}  // namespace tuner
