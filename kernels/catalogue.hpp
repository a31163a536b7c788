#pragma once

#include <string>
#include <vector>

#include "kernels/kernel.hpp"
#include "tuner/process/serve.hpp"

namespace tuner::kernels {

// CLBlast's. Those that matter most come first, and each comes after its prerequisites.
const std::vector<const Kernel*>& all_kernels();

// Those, and then the project's own.
const std::vector<const Kernel*>& built_in_kernels();
bool is_native(const Kernel& kernel);
std::string kernel_names();

// By its name or its stock program's, in any letter case. Imported results can have other names.
const Kernel* known_kernel(const std::string& name);
const Kernel& find_kernel(const std::string& name);  // throws InputError

// A built-in kernel, or the user's kernel that the problem holds and keeps alive.
const Kernel& kernel_for(const Problem& problem);

// Null unless it is one of CLBlast's, and we could run this problem, which may come from a file.
const Kernel* kernel_of(const Problem& problem);
const Kernel* built_in_kernel_of(const Problem& problem);  // or one of our own

// Throws InputError if the device lacks the problem's precision, or the memory for its size.
void require_fit(const Kernel& kernel, const Problem& problem, const Device& device);

// What a worker process needs to run any of the kernels.
WorkerServices worker_services();

}  // namespace tuner::kernels
