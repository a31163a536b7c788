// CLBlast's Gemm, for a precision that is known only at run time.
#pragma once

#include <CL/cl.h>

#include <cstddef>

#include "kernels/clblast/gemm_call.hpp"
#include "tuner/problem.hpp"

namespace tuner::kernels::clblast {

struct GemmBuffers {
  cl_mem a = nullptr;
  cl_mem b = nullptr;
  cl_mem c = nullptr;
};

// Returns the library's status.
int enqueue_gemm(const GemmCall& call, Precision precision, const GemmBuffers& buffers,
                 cl_command_queue queue);

// What a plain Gemm call allocates for padded and transposed copies, under the parameters now set.
std::size_t gemm_scratch_bytes(const GemmCall& call, Precision precision, cl_command_queue queue);

}  // namespace tuner::kernels::clblast
