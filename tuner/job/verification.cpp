#include "tuner/job/verification.hpp"

#include <algorithm>
#include <map>

namespace tuner {
namespace {

// No set is checked against itself.
bool applies(const VerificationRules& rules, const Check& check,
             const Configuration& configuration) {
  if (check.control)
    return check.control->configuration != configuration || check.control->shapes != check.shapes;
  return !check.is_sibling || configuration != rules.current;
}

}  // namespace

Request request_for(const VerificationRules& rules, const Check& check,
                    const Configuration& configuration) {
  return {.problem = rules.problem,
          .configuration = configuration,
          .shapes = check.shapes,
          .fidelity = check.fidelity,
          .program = check.program,
          .plan = {.min_runs = check.runs, .max_runs = check.runs, .check_each_run = true},
          .limits = rules.limits};
}

std::vector<Trial> verify(Runner& runner, const VerificationRules& rules,
                          const std::vector<Configuration>& configurations) {
  std::vector<Request> requests;
  for (const auto& configuration : configurations) {
    for (const auto& check : rules.checks) {
      if (applies(rules, check, configuration))
        requests.push_back(request_for(rules, check, configuration));
    }
  }
  const auto outcomes = run_all(runner, requests);

  std::map<const Check*, bool> current_passes;
  const auto counts = [&](const Check& check) {
    if (!check.is_sibling && !check.control) return true;
    if (!current_passes.contains(&check)) {
      const auto control = check.control.value_or(request_for(rules, check, rules.current));
      const auto trial = run_all(runner, {control}).front();
      current_passes[&check] = !is_failure(trial.status) || trial.status == Status::timed_out;
    }
    return current_passes[&check];
  };

  std::vector<Trial> verdicts;
  auto outcome = outcomes.begin();
  for (const auto& configuration : configurations) {
    Trial verdict{.configuration = configuration};
    for (const auto& check : rules.checks) {
      if (!applies(rules, check, configuration)) continue;
      verdict.build_s += outcome->build_s;
      verdict.device_s += outcome->device_s;
      std::ranges::copy(outcome->measurements, std::back_inserter(verdict.measurements));
      std::ranges::copy(outcome->errors, std::back_inserter(verdict.errors));
      const bool has_failed = check.counts_only_wrong_results
                                  ? outcome->status == Status::wrong_result
                                  : is_failure(outcome->status);
      if (has_failed && !is_failure(verdict.status) && counts(check)) {
        verdict.status = outcome->status;
        verdict.cause = outcome->cause;
      }
      ++outcome;
    }
    verdicts.push_back(std::move(verdict));
  }
  return verdicts;
}

}  // namespace tuner
