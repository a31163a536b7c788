#pragma once

#include <string>
#include <vector>

#include "kernels/kernel.hpp"
#include "tuner/process/serve.hpp"

namespace tuner::kernels {

// CLBlast's. Those that matter most come first, and each comes after its prerequisites.
const std::vector<const Kernel*>& clblast_kernels();

// Those, and then the native ones.
const std::vector<const Kernel*>& built_in_kernels();
std::string kernel_names();

// By its name or its stock program's, in any letter case. Imported results can have other names.
const Kernel* known_kernel(const std::string& name);
const Kernel& find_kernel(const std::string& name);  // throws InputError

// A built-in kernel, or the user's kernel that the problem holds and keeps alive.
const Kernel& kernel_for(const Problem& problem);

// The same for a problem that may come from a file. Null unless it can be run as it is.
const Kernel* kernel_of(const Problem& problem);
const Kernel* clblast_kernel_of(const Problem& problem);  // and unless it is CLBlast's

Language language_of(const Problem& problem);  // a user's must hold its kernel

// False for users', native and other tuners' kernels. A result file can name one of CLBlast's that
// we do not know.
bool is_for_clblast(const Problem& problem);

// Throws InputError if the device lacks the problem's language or precision, or the memory for its
// size.
void require_fit(const Kernel& kernel, const Problem& problem, const Device& device);

// What a worker process needs to run any of the kernels.
WorkerServices worker_services();

}  // namespace tuner::kernels
