// The numbers in one buffer of generated inputs.
#pragma once

#include <algorithm>
#include <cmath>

#include "kernels/spec/checks/inputs.hpp"

namespace tuner::kernels::spec {

// Of the finite values that the file gives one member.
struct Range {
  double least = HUGE_VAL;
  double most = -HUGE_VAL;

  [[nodiscard]] bool is_constant() const { return least >= most; }
  [[nodiscard]] double size() const {
    return least > most ? 0 : std::max(std::abs(least), std::abs(most));
  }
};

Range range_of(const HostArgument& argument, const Member& member);

double huge_value(const ElementType& type);

// Replaces the file's values. `index` tells the arguments of one seed apart.
void vary(HostArgument& host, const Argument& argument, Fill fill, InputSet::Values values,
          bool may_be_updated, std::uint64_t seed, std::size_t index);

}  // namespace tuner::kernels::spec
