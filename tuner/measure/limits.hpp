// How long a trial's compile and each of its runs may take.
#pragma once

#include <optional>

#include "tuner/core/trial.hpp"

namespace tuner {

struct Limits {
  double build_s = 300;
  double run_s = 300;  // for each single run
};

// A baseline that takes longer could not be timed in a final, whether it is slow or hangs.
Limits baseline_limits(std::optional<double> budget_s);

// What a candidate is allowed, given how the baseline did. That must have been compiled anew, which
// took as long as this many candidates usually do.
Limits limits_after(const Trial& baseline, std::optional<double> budget_s, double builds = 1);

bool timed_out_compiling(const Trial& trial);

// A compile that one limit gave up on is open again under a much longer one.
bool deserves_more_time(const Trial& trial, const Limits& limits);

// The budget whose limit opens a compile again that was given up after this long.
double budget_to_retry_s(double build_s);

}  // namespace tuner
