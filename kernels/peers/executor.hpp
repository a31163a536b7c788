// One BLAS call in CLBlast or in a peer, on the same data and with the same check. It is timed
// whole, on the host's clock, from a flushed cache.
//
// A request has one shape: a workload's call (kernels/calls), with `library` set to one of the
// names below. For CLBlast, the configuration holds the tables that differ from the library's.
#pragma once

#include <memory>

#include "tuner/core/problem.hpp"
#include "tuner/job/executor.hpp"

namespace tuner::opencl {
class Queue;
}

namespace tuner::kernels::peers {

// The problem's argument `cblas` may name that library's file.
inline constexpr const char* problem_name = "peers";

inline constexpr const char* installed = "clblast";
inline constexpr const char* tuned = "tuned";  // and with scratch memory kept, as under `run`
inline constexpr const char* ours = "gemm";    // with that kernel's parameters

// The installation has a fact for each that is present: its path.
inline constexpr const char* cblas = "cblas";
inline constexpr const char* cublas = "cublas";
inline constexpr const char* cublas_failure =
    "cublas_failure";  // why it is there and does not start

std::unique_ptr<Executor> make_executor(const Problem& problem, const opencl::Queue& queue);

}  // namespace tuner::kernels::peers
