// Runs an outside program to its end, without a shell.
#pragma once

#include <string>
#include <vector>

namespace tuner::cli::bench {

struct ChildResult {
  bool timed_out = false;
  std::string failure;  // how it ended, unless with status 0
  std::string out;
  std::string err;
};

// Whatever it has started ends with it. Throws InputError if it cannot be started, and Interrupted.
ChildResult run_child(std::vector<std::string> arguments, double limit_s);

}  // namespace tuner::cli::bench
