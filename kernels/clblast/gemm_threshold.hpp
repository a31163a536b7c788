// Gemm sends every call with m n k < threshold³ to its direct kernel, where a tuned Xgemm is of no
// use. There is one threshold for all shapes, so it moves only as far as the tuned size needs.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/kernel.hpp"

namespace tuner::kernels::clblast {

// The largest threshold that lets this size take the indirect path.
std::int64_t threshold_for(const Shape& size);

// Square and skinny shapes that change path when the threshold falls from `before` to `after`.
std::vector<Shape> shapes_that_move(std::int64_t before, std::int64_t after, Precision precision);

Threshold settle_gemm_threshold(const KernelContext& with, const Configuration& winner);

}  // namespace tuner::kernels::clblast
