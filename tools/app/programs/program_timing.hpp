// Times a whole program with and without the stored results.
#pragma once

#include "tools/app/context.hpp"

namespace tuner::app {

struct ProgramTiming {
  int runs = 0;  // in each way
  double untuned_s = 0;
  double tuned_s = 0;
  bool is_clear = false;  // all runs in one way were faster than all in the other

  // It printed the same in all untuned runs, and something else in a tuned one, or it failed only
  // then.
  bool differs_when_tuned = false;
};

// In turns, without input, and with its output captured. There is none if it fails untuned.
std::optional<ProgramTiming> time_program(const Context& context, const Words& program, int runs);

}  // namespace tuner::app
