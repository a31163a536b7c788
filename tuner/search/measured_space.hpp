#pragma once

#include <optional>
#include <vector>

#include "tuner/core/value.hpp"

namespace tuner {

// The measurements of a whole space.
struct MeasuredSpace {
  std::vector<Configuration> configurations;
  // Times in milliseconds, or what stands for them: above 0, and the lower the better. Empty for a
  // failure.
  std::vector<std::optional<double>> costs;
};

}  // namespace tuner
