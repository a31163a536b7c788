// Whether the reference's outputs could tell a broken candidate from a right one.
#pragma once

#include "kernels/spec/checks/reference_trials.hpp"

namespace tuner::kernels::spec {

// `sets` are all that the reference has passed, the file's too. Throws JobError if its outputs on
// them prove nothing, and warns of each single buffer that does not.
void require_proof(const KernelSpec& spec, const ReferenceTrials& trials,
                   const std::vector<InputSet>& sets, std::vector<std::string>& warnings);

}  // namespace tuner::kernels::spec
