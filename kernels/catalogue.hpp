#pragma once

#include <string>
#include <vector>

#include "kernels/kernel.hpp"
#include "tuner/worker/serve.hpp"

namespace tuner::kernels {

const std::vector<const Kernel*>& all_kernels();

// Throws InputError.
const Kernel& find_kernel(const std::string& name);

// Throws InputError if the device lacks the problem's precision, or the memory for its size.
void require_fit(const Kernel& kernel, const Problem& problem, const Device& device);

// What a worker process needs to run any of the kernels.
WorkerServices worker_services();

}  // namespace tuner::kernels
