#pragma once

#include "kernels/clblast/routines/call.hpp"
#include "kernels/native/native_kernel.hpp"

namespace tuner::kernels::native {

const NativeKernel& gemm();

// For the data of a column-major call of CLBlast's Gemm, which was made from this shape.
Arguments gemm_arguments(const clblast::Call& call, const Shape& shape);

}  // namespace tuner::kernels::native
