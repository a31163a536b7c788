// Kernels that are built from source and launched by the tuner itself.
#pragma once

#include <span>
#include <string>

#include "tuner/opencl/queue.hpp"
#include "tuner/trial.hpp"

namespace tuner::opencl {

using Kernel = Owned<cl_kernel, clReleaseKernel>;

// Throws CandidateFailure, with the compiler's first error.
Kernel build_kernel(const Queue& queue, const std::string& source, const std::string& options,
                    const std::string& name);

std::size_t argument_count(cl_kernel kernel);

// On an idle queue; returns when the kernel has ended. Throws Error.
Sample run_kernel(const Queue& queue, cl_kernel kernel, std::span<const std::size_t> global,
                  const std::size_t* local);

}  // namespace tuner::opencl
