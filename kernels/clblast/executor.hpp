// Calls of CLBlast's routines with a candidate's parameters in the library's tables.
//
// A shape that names a routine is a whole call. Any other changes arguments of the timed call.
// routines/call.hpp has the keys. Besides those, `path` ("direct" or "indirect") overrules Gemm's
// threshold, and `scratch` ("kept") lends the library its memory as `run` does.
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
std::unique_ptr<Executor> make_routine_workload(const Problem& problem, const std::string& table,
                                                TimedCall timed, const opencl::Backend& backend);

// Times whole calls, each named by its shape, under sets that span these tables. The installation's
// one fact is `switch_fact`.
std::unique_ptr<Executor> make_calls_workload(Precision precision,
                                              const std::vector<std::string>& tables,
                                              const opencl::Backend& backend);

// The milliseconds that one call of OverrideParameters takes.
inline constexpr const char* switch_fact = "switch_ms";

}  // namespace tuner::kernels::clblast
