// The project's own kernels. They are no part of `--kernel all`, which is CLBlast's.
#pragma once

#include "kernels/kernel.hpp"

namespace tuner::kernels::native {

class NativeKernel;

const std::vector<const Kernel*>& all_kernels();

// Null unless we could run this problem, which may come from a file.
const NativeKernel* kernel_of(const Problem& problem);

// The words that an argument can be, such as trans_a's "N" and "T". None for a number.
std::vector<std::string> choices(const std::string& argument);

}  // namespace tuner::kernels::native
