// Kernels that are built from source and launched by the tuner itself.
#pragma once

#include <chrono>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "tuner/backend/opencl/queue.hpp"
#include "tuner/core/trial.hpp"

namespace tuner::opencl {

using Kernel = Owned<cl_kernel, clReleaseKernel>;

class Program {
 public:
  // Both throw CandidateFailure; this one with the compiler's first error.
  Program(const Queue& queue, const std::string& source, const std::string& options);
  cl_kernel kernel(const std::string& name);

 private:
  Owned<cl_program, clReleaseProgram> program_;
  std::map<std::string, Kernel> kernels_;
};

struct Declaration {
  cl_kernel_arg_address_qualifier space = 0;  // 0 if the driver does not tell
  std::string type;
};

// Of its arguments. Drivers tell only under the build option -cl-kernel-arg-info.
std::vector<Declaration> declarations(cl_kernel kernel);

enum class Events { timed, none };  // events cost the host some microseconds

// Launches that are timed as one, on an idle queue. On the device's clock they last from the start
// of the first to the end of the last, gaps included. Throws Error.
class TimedLaunches {
 public:
  explicit TimedLaunches(const Queue& queue, Events events = Events::timed)
      : queue_(queue), events_(events) {}

  void enqueue(cl_kernel kernel, std::span<const std::size_t> global, const std::size_t* local);
  Sample finish();

 private:
  const Queue& queue_;
  Events events_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  Event first_;
  Event last_;
};

}  // namespace tuner::opencl
