#pragma once

#include <memory>

#include "tuner/opencl/queue.hpp"
#include "tuner/problem.hpp"
#include "tuner/workload.hpp"

namespace tuner::kernels::clblast {

// The fact, among the installation's, that holds the size below which Gemm takes the direct path.
inline constexpr const char* threshold_parameter = "XGEMM_MIN_INDIRECT_SIZE";

// Gemm calls with a candidate's Xgemm parameters. gemm_call.hpp has the shapes that it takes.
std::unique_ptr<Workload> make_gemm_workload(const Problem& problem, const opencl::Queue& queue);

}  // namespace tuner::kernels::clblast
