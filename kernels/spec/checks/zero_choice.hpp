// Finds the sets of inputs that show a candidate which is wrong only at zero.
//
// Usually one set has zeros in all buffers. But the reference may fail on that, and one zero can
// hide another, as a zero weight does. So a buffer's member may get a set of its own.
#pragma once

#include "kernels/spec/checks/reference_trials.hpp"

namespace tuner::kernels::spec {

// With zeros in all buffers that can share a set. It has no targets if there are none.
InputSet shared_zeros(const ReferenceTrials& trials, const InputSet& random);

// The further sets, which the reference has then passed.
std::vector<InputSet> choose_own_zeros(ReferenceTrials& trials, const InputSet& random,
                                       bool has_passed_shared, std::vector<std::string>& warnings);

}  // namespace tuner::kernels::spec
