// Kernels that are built from source and launched by the tuner itself.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tuner/opencl/queue.hpp"
#include "tuner/trial.hpp"

namespace tuner::opencl {

using Kernel = Owned<cl_kernel, clReleaseKernel>;

// Throws CandidateFailure, with the compiler's first error.
Kernel build_kernel(const Queue& queue, const std::string& source, const std::string& options,
                    const std::string& name);

struct Declaration {
  cl_kernel_arg_address_qualifier space = 0;  // 0 if the driver does not tell
  std::string type;
};

// Of its arguments. Drivers tell only under the build option -cl-kernel-arg-info.
std::vector<Declaration> declarations(cl_kernel kernel);

// On an idle queue; returns when the kernel has ended. Throws Error.
Sample run_kernel(const Queue& queue, cl_kernel kernel, std::span<const std::size_t> global,
                  const std::size_t* local);

}  // namespace tuner::opencl
