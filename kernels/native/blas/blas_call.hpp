// CLBlast's Gemm and Gemv calls in the terms of the native gemm and gemv. A call is spelt as in a
// trace. The preloaded library shares this.
#pragma once

#include <optional>

#include "kernels/native/recipe.hpp"
#include "tuner/core/problem.hpp"

namespace tuner::kernels::native {

// The native kernel that can make this routine's calls; empty if none can.
std::string kernel_for_routine(std::string_view routine);

// The same call with N or T for its transposes, and column-major matrices. For a row-major Gemm, A
// and B change places.
Shape column_major(Shape call);

// With the call's sizes and transposes. None if no native kernel stands in for such a call.
std::optional<Problem> blas_problem(const Shape& call, Precision precision);

Variant blas_variant(const Problem& problem);

}  // namespace tuner::kernels::native
