// What a set for whole calls must pass before any program gets it.
#pragma once

#include "tuner/core/dispatch_table.hpp"
#include "tuner/job/job.hpp"

namespace tuner::kernels::calls {

// For a set that is to run at these shapes, and at any shape of these routines.
std::vector<Check> checks_for(const Configuration& set, std::vector<Shape> shapes,
                              const std::vector<std::string>& routines);

// A kernel's own checks, or its shapes, as the family's executor takes them.
std::vector<Check> in_family(const std::string& kernel, std::vector<Check> checks);
Shape shape_in_family(const std::string& kernel, Shape shape);

// For each set of a stored table.
std::vector<CheckedSet> checks_of(const Problem& problem, const DispatchTable& dispatch);

}  // namespace tuner::kernels::calls
