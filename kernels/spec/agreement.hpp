// Holds a file's arguments against those that its kernel declares, before anything is launched.
#pragma once

#include <map>

#include "kernels/spec/kernel_spec.hpp"

namespace tuner::kernels::spec {

struct BuiltKernel {
  const Backend& backend;
  const KernelSpec& spec;
  const Configuration& set;
  const CompiledProgram& program;
  const std::string& source;
  const std::string& options;
  bool resolves_types = false;  // typedefs and structs, which cost a compile each
};

// Returns the declared types that are known, by the argument's index. Throws CandidateFailure.
std::multimap<std::size_t, ElementType> require_agreement(const BuiltKernel& built,
                                                          const std::vector<Dispatch>& dispatches);

}  // namespace tuner::kernels::spec
