#include "tuner/job/verification.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/core/error.hpp"

namespace tuner {
namespace {

// No set is checked against itself.
bool applies(const VerificationRules& rules, const Check& check,
             const Configuration& configuration) {
  if (check.control)
    return check.control->configuration != configuration || check.control->shapes != check.shapes;
  return !check.is_sibling || configuration != rules.current;
}

Request request_for(const VerificationRules& rules, const Check& check,
                    const Configuration& configuration) {
  return {.problem = rules.problem,
          .configuration = configuration,
          .shapes = check.shapes,
          .build_mode = check.build_mode,
          .program = check.program,
          .plan = {.min_runs = check.runs, .max_runs = check.runs, .check_each_run = true},
          .limits = rules.limits};
}

// Whether the check's failure is the set's fault.
bool counts(Runner& runner, const VerificationRules& rules, const Check& check) {
  if (!check.is_sibling && !check.control) return true;
  const auto control = check.control.value_or(request_for(rules, check, rules.current));
  const auto trial = run_all(runner, {control}).front();
  return !is_failure(trial.status) || trial.status == Status::timed_out;
}

void add_outcome(Runner& runner, const VerificationRules& rules, const Check& check,
                 const Trial& outcome, Trial& verdict) {
  verdict.build_s += outcome.build_s;
  verdict.device_s += outcome.device_s;
  std::ranges::copy(outcome.measurements, std::back_inserter(verdict.measurements));
  std::ranges::copy(outcome.errors, std::back_inserter(verdict.errors));
  if (!is_failure(outcome.status)) return;
  if (!check.change.empty() && outcome.status != Status::wrong_result) {
    const auto text = fmt::format(
        "The check {} is left out for {}, since that program does not run ({}: {}).", check.change,
        to_text(verdict.configuration), to_text(outcome.status), outcome.cause);
    if (std::ranges::count(verdict.checks_left_out, text) == 0)
      verdict.checks_left_out.push_back(text);
  } else if (!is_failure(verdict.status) && counts(runner, rules, check)) {
    verdict.status = outcome.status;
    verdict.cause = outcome.cause;
    verdict.log = outcome.log;
  }
}

}  // namespace

void verify_each(Runner& runner, const VerificationRules& rules,
                 const std::vector<CheckedSet>& sets,
                 const std::function<void(std::size_t set, const Trial& verdict)>& on_verdict) {
  std::vector<Request> requests;
  // Each set's checks, with the places of their requests.
  std::vector<std::vector<std::pair<const Check*, std::size_t>>> submitted(sets.size());
  for (const bool of_sibling : {false, true}) {  // the long ones go first
    for (std::size_t i = 0; i < sets.size(); ++i) {
      for (const auto& check : sets[i].checks) {
        if (check.is_sibling != of_sibling || !applies(rules, check, sets[i].set)) continue;
        submitted[i].emplace_back(&check, requests.size());
        requests.push_back(request_for(rules, check, sets[i].set));
      }
    }
  }
  std::vector<std::optional<Trial>> outcomes(requests.size());
  const auto give_verdicts = [&] {
    for (std::size_t i = 0; i < sets.size(); ++i) {
      Trial verdict{.configuration = sets[i].set};
      for (const auto& [check, request] : submitted[i]) {
        const auto& outcome = outcomes[request];
        if (!outcome) return;
        add_outcome(runner, rules, *check, *outcome, verdict);
      }
      on_verdict(i, verdict);
    }
  };
  try {
    run_each(runner, requests, [&](std::size_t i, Trial trial) { outcomes[i] = std::move(trial); });
  } catch (const BudgetError&) {
    give_verdicts();
    throw;
  }
  give_verdicts();
}

Trial verify(Runner& runner, const VerificationRules& rules, const CheckedSet& set) {
  Trial only;
  verify_each(runner, rules, {set}, [&](std::size_t, const Trial& verdict) { only = verdict; });
  return only;
}

}  // namespace tuner
