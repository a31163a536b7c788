// One group from its first candidate to its dispatch table.
#pragma once

#include "kernels/clblast/calls/explorer.hpp"
#include "tuner/core/dispatch_table.hpp"

namespace tuner::kernels::calls {

struct GroupJob {
  Exploration how;
  Configuration base;  // the library's own set, with the kernels' stored winners
  int most_sets = 1;
  double deadline_s = 0;  // of all, with the checks; may be infinite
  std::optional<int> evaluations;
};

struct GroupResult {
  DispatchTable dispatch;
  Tally tally;
  std::vector<Trial> rejected;  // sets that failed their checks
  std::string shortfall;        // why it says little that no set has won; mostly empty
};

// For both, the group's own path must have been timed.
// The time for a few candidates, and for the checks and the final of one set.
double least_time_s(const CallGroup& group, int workers);

// Throws JobError.
GroupResult tune_group(JobContext bench, const CallGroup& group, const GroupJob& job);

}  // namespace tuner::kernels::calls
