// The names that BLAS libraries and frameworks give to the type of a matrix's elements.
#pragma once

#include <optional>
#include <string>

#include "tuner/core/problem.hpp"

namespace tuner::app {

// Of "float", "f64_r", "torch.complex64", "CUDA_R_16F" and the like. `unstated` for a type that
// CLBlast lacks, such as bfloat16; empty if it is no type.
std::optional<Precision> data_type(const std::string& text);

}  // namespace tuner::app
