// One problem from start to end within a budget: baseline, search, final, verification.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tuner/result.hpp"
#include "tuner/search.hpp"
#include "tuner/verification.hpp"

namespace tuner {

// What a piece of work takes, in units that the job measures as it goes.
struct Effort {
  double builds = 0;  // of a reduced program
  double turns = 0;   // of the baseline in a race
};

struct Job {
  Problem problem;
  Configuration baseline;
  std::vector<Check> checks;
  Effort verification;  // beyond building and running the winner itself
  Effort afterwards;    // what the caller will need of the budget, with the winner in hand

  // Keeps a set that would fail its verification from taking a finalist's place. May be empty.
  std::function<bool(const Configuration&)> is_known_to_fail;

  std::optional<double> budget_s;
  std::optional<int> evaluations;
  bool may_stop_early = false;
  bool retry_failed = false;
};

// Throws JobError if the budget cannot hold the checks, or if nothing passes them.
TuningResult tune(Workbench bench, const Job& job, const Space& space,
                  std::unique_ptr<Strategy> strategy);

// What a candidate is allowed, given how the baseline did.
Limits limits_after(const Trial& baseline, std::optional<double> budget_s);

}  // namespace tuner
