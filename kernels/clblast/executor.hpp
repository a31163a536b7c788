// Calls of CLBlast's routines with a candidate's parameters in the library's tables.
//
// A shape that names a routine is a whole call. Any other changes arguments of a kernel's timed
// call. routines/call.hpp has the keys. Besides those, `path` ("direct" or "indirect") overrules
// Gemm's threshold.
#pragma once

#include <memory>

#include "kernels/clblast/routine_driver.hpp"
#include "kernels/clblast/tables.hpp"
#include "tuner/core/problem.hpp"

namespace tuner::kernels::clblast {

struct TimedCall {
  Shape shape;
  std::string kernel;  // that it must launch, where the routine has a choice
  Timing timing = Timing::all_kernels;
};

// The installation's facts are Gemm's threshold.
std::unique_ptr<Executor> make_kernel_executor(const Problem& problem, const std::string& table,
                                               TimedCall timed, const opencl::Backend& backend);

// For sets that span these tables. Whole calls are timed on the host's clock. A shape that changes
// a timed call names its kernel under `kernel_key`. The installation's one fact is `switch_fact`.
std::unique_ptr<Executor> make_family_executor(Precision precision,
                                               const std::vector<std::string>& tables,
                                               std::map<std::string, TimedCall> timed,
                                               std::vector<Shape> expected,
                                               const opencl::Backend& backend);

inline constexpr const char* kernel_key = "of";

// A tuned Gemm keeps its scratch memory between calls, as under `run`, unless its shape has this
// key. At a shape that names its path, such as a guard, the default parameters keep theirs too, so
// that saved allocations cannot hide a slower kernel.
inline constexpr const char* fresh_scratch_key = "fresh_scratch";

// The milliseconds that one call of OverrideParameters takes.
inline constexpr const char* switch_fact = "switch_ms";

}  // namespace tuner::kernels::clblast
