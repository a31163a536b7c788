// Finds the parameter that wrong results follow, which is where a kernel's author should look.
#pragma once

#include <vector>

#include "tuner/core/trial.hpp"

namespace tuner {

struct Suspect {
  std::string parameter;
  std::vector<Value> wrong_values;  // every trial with one of them is wrong, and no other
};

// Several only if the trials cannot tell them apart.
std::vector<Suspect> find_suspects(const std::vector<Trial>& trials);

}  // namespace tuner
