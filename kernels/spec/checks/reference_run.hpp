// In a worker: what candidates must give on one set of inputs, from a few runs of the reference.
#pragma once

#include <functional>
#include <map>

#include "kernels/spec/checks/expected_outputs.hpp"
#include "kernels/spec/device_arguments.hpp"

namespace tuner::kernels::spec {

struct ReferenceRun {
  const KernelSpec& spec;
  const std::map<std::string, std::string>& attachments;
  const Inputs& file_inputs;
  InputSet set;
  const DeviceArguments& first;  // after its run on that set

  // Runs the reference again, and reads back.
  std::function<RunOutputs(Inputs)> run;
};

// Throws CandidateFailure if the reference is unfit on these inputs: if it gives NaN, does not
// repeat itself, or depends on what it should not read.
std::vector<ExpectedOutput> expected_outputs(const ReferenceRun& reference);

}  // namespace tuner::kernels::spec
