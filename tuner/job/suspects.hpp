// Finds the parameters that wrong results follow, which is where a kernel's author should look.
#pragma once

#include <vector>

#include "tuner/core/trial.hpp"

namespace tuner {

struct Suspect {
  std::string parameter;
  std::vector<Value> wrong_values;  // every trial with one of them is wrong
  std::size_t right_values = 0;
};

// Every wrong trial has a wrong value of one of them. There are several if it takes them all to
// explain that, or if the trials cannot tell them apart.
std::vector<Suspect> find_suspects(const std::vector<Trial>& trials);

}  // namespace tuner
