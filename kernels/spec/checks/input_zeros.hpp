// Where a set of generated inputs has its exact zeros. zero_choice.hpp says which sets there are.
#pragma once

#include "kernels/spec/checks/inputs.hpp"

namespace tuner::kernels::spec {

// Once all buffers are varied.
void add_zeros(const std::vector<Argument>& arguments, Inputs& inputs, const InputSet& set,
               std::uint64_t seed);

// With each zero of the targets replaced by a tiny positive number of its own. The two results rank
// those numbers in opposite orders, so an output that differs between them depends on a tie.
Inputs with_zeros_ranked(Inputs inputs, const InputSet& set, bool is_reversed);

}  // namespace tuner::kernels::spec
