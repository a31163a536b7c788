// Other libraries' solvers and generators, to measure ours against.
//
// A request has one shape: the arguments of one of our problems, with its `kernel` and with
// `library` set to one of the names below. The installation has a fact for each library that is
// present: its path. The problem's argument `lapack` may name that library's file.
#pragma once

#include <CL/cl.h>

#include <memory>

#include "tuner/core/problem.hpp"
#include "tuner/job/executor.hpp"

namespace tuner::opencl {
class Queue;
}

namespace tuner::kernels::rivals {

inline constexpr const char* problem_name = "rivals";

inline constexpr const char* lapack = "lapack";
inline constexpr const char* cublas = "cublas";
inline constexpr const char* curand = "curand";
inline constexpr const char* host = "host";  // our own generators there; it has no fact

// Whether the library has this problem of ours.
bool has(const std::string& library, const Problem& problem);

std::unique_ptr<Executor> make_executor(const Problem& problem, const opencl::Queue& queue);

// One call in one library. Its functions throw CandidateFailure.
class Rival {
 public:
  virtual ~Rival() = default;
  virtual Sample run() = 0;
  virtual void check() {}
};

// Each path is empty if there is no such library.
std::string lapack_path(const std::string& wanted);
std::string curand_path(cl_device_id device);

std::unique_ptr<Rival> lapack_rival(const Problem& problem, const std::string& path);
std::unique_ptr<Rival> cublas_rival(const Problem& problem, cl_device_id device);
std::unique_ptr<Rival> curand_rival(const Problem& problem, cl_device_id device);
bool curand_has(const Problem& problem);

}  // namespace tuner::kernels::rivals
