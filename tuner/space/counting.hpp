// Counts the configurations that meet constraints, without visiting each.
#pragma once

#include <optional>
#include <vector>

#include "tuner/space/expression.hpp"

namespace tuner {

// `values` holds those of each variable. Empty if the constraints are too entangled for their size.
std::optional<double> count_solutions(const std::vector<std::vector<Operand>>& values,
                                      const std::vector<const Expression*>& constraints);

}  // namespace tuner
