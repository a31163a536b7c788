// What the kernels of the Gemm family have in common.
#pragma once

#include "kernels/clblast/library_kernel.hpp"

namespace tuner::kernels::clblast {

// Every layout and transpose meets a size that no tile divides, with and without offsets, gaps and
// beta. Each shape begins with `prefix`.
std::vector<std::string> awkward_gemm_shapes(const std::string& prefix = "");

// The level-3 routines that go through Gemm's kernels on this path, "direct" or "indirect".
std::vector<Sibling> gemm_siblings(const std::string& path);

// Batches that are not packed, and whose matrices need no copy under this set of Xgemm's.
std::vector<Shape> strided_fault_shapes(const Configuration& xgemm);

}  // namespace tuner::kernels::clblast
