// Buffers of any precision, as doubles on the host. A complex element is two of them.
#pragma once

#include <cstddef>
#include <span>

#include "tuner/core/problem.hpp"

namespace tuner::kernels {

inline std::size_t parts(Precision precision) { return is_complex(precision) ? 2 : 1; }

void decode(Precision precision, const std::byte* stored, std::span<double> scalars);
void encode(Precision precision, std::span<const double> scalars, std::byte* stored);

// The gap between 1 and the next number.
double epsilon(Precision precision);

}  // namespace tuner::kernels
