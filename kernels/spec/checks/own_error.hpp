// The reference's own rounding error, which its run with float promoted to double shows.
//
// Bounds come from the types of the buffers, and the arithmetic between them can be coarser, as in
// exp(x) - 1, or finer, as in a sum of floats in a double. A candidate must be allowed to be more
// accurate than the first, and not much less so than the second.
#pragma once

#include "kernels/spec/checks/expected_outputs.hpp"

namespace tuner::kernels::spec {

// In all of these, `plain` is what the plain run has left in a buffer of this layout.

// Whether the promoted output is within the plain one's bounds.
bool agrees_with_plain(const Output& promoted, const Layout& layout, const Expectation& plain);

// It is empty if the two differ by more than rounding can explain, so that the promotion has
// changed what the kernel does.
std::optional<Accuracy> accuracy_of(const Output& promoted, const Layout& layout,
                                    const Expectation& plain);

std::vector<double> corrected_bounds(const Output& promoted, const Layout& layout,
                                     const Expectation& plain, Accuracy accuracy);

}  // namespace tuner::kernels::spec
