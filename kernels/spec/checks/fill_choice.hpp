// Finds out how each buffer can be filled, so that the reference still works.
#pragma once

#include "kernels/spec/checks/reference_trials.hpp"

namespace tuner::kernels::spec {

// The random inputs, whose expected outputs are then in place. It is empty if the reference fails
// however they are filled.
std::optional<InputSet> choose_fills(ReferenceTrials& trials, std::vector<std::string>& warnings);

}  // namespace tuner::kernels::spec
