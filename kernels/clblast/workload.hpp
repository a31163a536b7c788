// Calls of CLBlast's routines with a candidate's parameters in one of the library's tables.
//
// A request's shape changes the timed call, unless it names a routine: then it stands alone.
// routines/call.hpp has the keys. Besides those, `path` ("direct" or "indirect") overrules Gemm's
// threshold.
#pragma once

#include <memory>

#include "kernels/clblast/routine_driver.hpp"
#include "tuner/problem.hpp"

namespace tuner::kernels::clblast {

// The fact, among the installation's, that holds the size below which Gemm takes the direct path.
inline constexpr const char* threshold_parameter = "XGEMM_MIN_INDIRECT_SIZE";
inline constexpr const char* threshold_table = "GemmRoutine";

struct TimedCall {
  Shape shape;
  std::string kernel;  // that it must launch, where the routine has a choice
  Timing timing = Timing::all_kernels;
};

std::unique_ptr<Workload> make_routine_workload(const Problem& problem, const std::string& table,
                                                TimedCall timed, const opencl::Queue& queue);

}  // namespace tuner::kernels::clblast
