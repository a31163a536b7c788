// What a tuning job found.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tuner/core/dispatch_table.hpp"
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
  NamedValues metrics;
};

struct TuningResult {
  Standing best;                             // verified
  std::optional<Standing> baseline;          // absent if the current parameters failed
  std::optional<Standing> restricted;        // the best within the job's restriction; verified
  std::vector<ObservedError> errors;         // in the best's verification
  std::vector<std::string> checks_left_out;  // for the best and the table's sets
  std::optional<Trial> baseline_failure;
  std::vector<Standing> ties;          // finalists that cannot be told from the best
  std::vector<Standing> metered;       // all finalists, if the objective needs their energy
  std::vector<Trial> rejected;         // finalists that failed the final or their verification
  std::optional<DispatchTable> table;  // of a job with several shapes
  Tally tally;
  StopReason stop_reason = StopReason::budget;
  double search_ended_s = 0;
  std::string shortfall;  // why it says little that the baseline has won; mostly empty
};

}  // namespace tuner
