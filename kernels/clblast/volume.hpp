#pragma once

#include <vector>

#include "tuner/core/value.hpp"

namespace tuner::kernels::clblast {

// One call, counted in elements and in operations on real numbers.
struct Volume {
  std::vector<double> buffers;
  double operations = 0;
  double moved = 0;  // stated only for a memory-bound kernel
};

// A problem's sizes, as numbers whose products cannot overflow.
struct Sizes {
  const Shape& shape;
  double operator[](const char* name) const { return static_cast<double>(integer(shape, name)); }
};

inline Volume gemm_volume(const Sizes& size) {
  const double m = size["m"];
  const double n = size["n"];
  const double k = size["k"];
  return {{m * k, k * n, m * n}, 2 * m * n * k};
}

}  // namespace tuner::kernels::clblast
