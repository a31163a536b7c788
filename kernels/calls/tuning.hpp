// One field from its first candidate to its lineup.
#pragma once

#include "kernels/calls/explorer.hpp"
#include "tuner/lineup.hpp"

namespace tuner::kernels::calls {

struct FieldJob {
  Exploration how;
  Configuration base;  // the library's own set, with the kernels' stored winners
  int most_sets = 1;
  double deadline_s = 0;  // of all, with the checks; may be infinite
  std::optional<int> evaluations;
};

struct FieldResult {
  Lineup lineup;
  Tally tally;
  std::vector<Trial> rejected;  // sets that failed their checks
  std::string shortfall;        // why it says little that no set has won; mostly empty
};

// For both, the field's own path must have been timed.
// The time for a few candidates, and for the checks and the final of one set.
double least_time_s(const Field& field, int workers);

// Throws JobError.
FieldResult tune_field(Workbench bench, const Field& field, const FieldJob& job);

}  // namespace tuner::kernels::calls
