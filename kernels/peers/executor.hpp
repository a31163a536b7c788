// Times one call in another library, to measure CLBlast's kernels and the native ones against.
//
// A request has one shape, with `library` set to one of the names below, and either
// - a BLAS call, spelt as in kernels/clblast/calls. For CLBlast, the configuration holds the tables
//   that differ from its defaults.
// - the `kernel` and the arguments of a problem of the native solvers or generators.
#pragma once

#include "tuner/backend/opencl/backend.hpp"
#include "tuner/job/executor.hpp"

namespace tuner::kernels::peers {

// A problem for BLAS calls has the argument `cblas`, and any other has `lapack`. It names that
// library's file, or is empty for the usual ones.
inline constexpr const char* problem_name = "peers";

inline constexpr const char* installed = "clblast";
inline constexpr const char* tuned = "tuned";       // and with scratch memory kept, as under `run`
inline constexpr const char* native_blas = "gemm";  // with that kernel's parameters
inline constexpr const char* host = "host";         // the native generators, on the host

// The installation has a fact for each that is present: its path.
inline constexpr const char* cblas = "cblas";
inline constexpr const char* lapack = "lapack";
inline constexpr const char* cublas = "cublas";
inline constexpr const char* curand = "curand";
inline constexpr const char* cublas_failure = "cublas_failure";  // why it does not start

// Whether the library can solve this problem of ours.
bool has(const std::string& library, const Problem& problem);

std::unique_ptr<Executor> make_executor(const Problem& problem, const opencl::Backend& backend);

}  // namespace tuner::kernels::peers
