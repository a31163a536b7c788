// What a workload's set must pass before any program gets it.
#pragma once

#include <string>
#include <vector>

#include "tuner/core/dispatch_table.hpp"
#include "tuner/job/runner.hpp"

namespace tuner::kernels::calls {

struct Claim {
  Configuration set;
  std::vector<Shape> shapes;        // that it is to run at
  std::vector<std::string> serves;  // routines that it is to run at any shape
};

// One for each of its sets.
std::vector<Claim> claims_of(const DispatchTable& dispatch);

// Checks them side by side, and returns a trial for each: ok, or its first failure.
std::vector<Trial> check_claims(Runner& runner, const Problem& problem,
                                const std::vector<Claim>& claims, Fidelity fidelity,
                                const Limits& limits = {});

}  // namespace tuner::kernels::calls
