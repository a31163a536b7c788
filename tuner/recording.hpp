#pragma once

#include <optional>
#include <vector>

#include "tuner/value.hpp"

namespace tuner {

// The measurements of a whole space.
struct Recording {
  std::vector<Configuration> configurations;
  std::vector<std::optional<double>> times_ms;  // empty for a failure
};

}  // namespace tuner
