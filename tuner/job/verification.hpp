// The checks that a configuration must pass before anyone is told to use it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tuner/job/runner.hpp"

namespace tuner {

// How often each shape of a check runs, as a rule.
inline constexpr int verification_runs = 4;

struct Check {
  std::string program;  // see Request::program; names the routine in messages
  std::vector<Shape> shapes;
  std::string build_mode;  // see Request::build_mode
  // Of another routine that shares the parameters. It counts only if the current set passes it.
  bool is_sibling = false;

  int runs = verification_runs;

  // How it changes the program, if it does, as in "with float promoted to double". That need not
  // build or launch where the set's own does, so only a wrong result counts against the set.
  std::string change;

  // If given, a failure counts only if this passes. It runs only then.
  std::optional<Request> control;
};

struct VerificationRules {
  Problem problem;
  Configuration current;
  Limits limits;
};

struct CheckedSet {
  Configuration set;
  std::vector<Check> checks;
};

// Checks the sets side by side, each run on its own. A set's verdict is a trial: ok, or its first
// failure. The verdicts come in the sets' order. If the time runs out, those before the first
// unfinished set still come, and then the runner's BudgetError.
void verify_each(Runner& runner, const VerificationRules& rules,
                 const std::vector<CheckedSet>& sets,
                 const std::function<void(std::size_t set, const Trial& verdict)>& on_verdict);

Trial verify(Runner& runner, const VerificationRules& rules, const CheckedSet& set);

}  // namespace tuner
