// Finds out which further inputs the reference can take, and spreads them over the trials and the
// verification. A candidate is blamed only on inputs that the reference has passed.
#pragma once

#include "kernels/spec/checks/reference_trials.hpp"
#include "tuner/job/verification.hpp"

namespace tuner::kernels::spec {

struct CheckPlan {
  std::vector<Shape> each_trial;  // those that cost little beside a compile
  std::vector<Check> verification;
  double builds = 0;  // that the verification takes, besides the winner's own
  std::vector<std::string> warnings;
};

// `on_file` is the reference's run on the file's inputs. Throws JobError if its outputs prove
// nothing on any inputs.
CheckPlan plan_checks(const ReferenceSearch& search, const Trial& on_file);

}  // namespace tuner::kernels::spec
