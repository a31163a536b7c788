#include "kernels/source/reference.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "kernels/source/workload.hpp"
#include "tuner/error.hpp"
#include "tuner/files.hpp"
#include "tuner/text.hpp"

namespace tuner::kernels::source {
namespace {

// The first configurations differ only in their last parameters, and may all share one fault.
constexpr std::size_t tried_in_order = 16;
constexpr int drawn_afterwards = 48;
constexpr int most_hangs = 2;
constexpr std::size_t most_causes = 4;

std::string describe(const Trial& failure) {
  return fmt::format("{}: {}", to_text(failure.status), failure.cause);
}

Trial run_as_reference(const ReferenceSearch& search, const Configuration& configuration) {
  return run_all(search.runner, {{.problem = search.problem,
                                  .configuration = configuration,
                                  .shapes = {as_reference},
                                  .plan = {.min_runs = 1, .max_runs = 1},
                                  .limits = search.limits}})
      .front();
}

// The last has run, unless none could.
std::vector<Trial> try_until_one_runs(const ReferenceSearch& search) {
  auto candidates = search.specification.parameters.first(tried_in_order);
  Random random(0);
  for (int i = 0; i < drawn_afterwards; ++i) {
    const auto point = search.space.sample(random);
    if (point && std::ranges::count(candidates, search.space.configuration(*point)) == 0)
      candidates.push_back(search.space.configuration(*point));
  }
  std::vector<Trial> trials;
  for (const auto& candidate : candidates) {
    trials.push_back(run_as_reference(search, candidate));
    if (!is_failure(trials.back().status) ||
        std::ranges::count(trials, Status::timed_out, &Trial::status) == most_hangs)
      break;
  }
  return trials;
}

[[noreturn]] void give_up(const std::vector<Trial>& failures) {
  auto text = fmt::format("no configuration runs, of {} tried", failures.size());
  std::set<std::string> causes;
  for (const auto& failure : failures) {
    if (causes.size() < most_causes && causes.insert(failure.cause).second)
      text += fmt::format("\n  {}\n    {}", to_text(failure.configuration), describe(failure));
  }
  throw JobError(text);
}

Installation from_a_configuration(const ReferenceSearch& search) {
  const auto trials = try_until_one_runs(search);
  const auto& chosen = trials.back();
  if (is_failure(chosen.status)) give_up(trials);
  const auto& defaults = search.specification.parameters.defaults();
  if (chosen.configuration == defaults) {
    return {.current = *defaults,
            .facts = {{reference_fact, "default"},
                      {account_fact, "the output of the default configuration"}}};
  }
  auto account = fmt::format("the output of the first configuration that runs, {}",
                             to_text(chosen.configuration));
  if (defaults) {
    account += trials.front().configuration == defaults
                   ? " (the default fails; " + describe(trials.front()) + ")"
                   : " (the default breaks a condition)";
  }
  return {.current = chosen.configuration,
          .facts = {{reference_fact, "first"}, {account_fact, account}}};
}

Installation from_the_file(const ReferenceSearch& search) {
  const auto& reference = search.specification.reference;
  const auto first = search.specification.parameters.first(1).front();
  if (!reference)
    return {.current = first,
            .facts = {{reference_fact, "data"}, {account_fact, "the file's reference data"}}};
  const auto name = "the reference kernel " + reference->kernel_name;
  if (const auto trial = run_as_reference(search, first); is_failure(trial.status))
    throw JobError(name + " fails; " + describe(trial));
  return {.current = first,
          .facts = {{reference_fact, "kernel"}, {account_fact, "the output of " + name}}};
}

}  // namespace

Installation establish_reference(const ReferenceSearch& search) {
  const auto& specification = search.specification;
  auto installation = specification.reference || specification.has_reference_data()
                          ? from_the_file(search)
                          : from_a_configuration(search);
  const auto& files = search.problem.attachments;
  std::set<std::string> tolerances;
  std::vector<std::string> unchecked;
  bool changes_something = false;
  for (std::size_t i = 0; i < specification.arguments.size(); ++i) {
    const auto& argument = specification.arguments[i];
    if (argument.is_written && !argument.is_compared) unchecked.push_back(argument.name);
    if (!argument.is_compared) continue;
    tolerances.insert(argument.tolerance.text(argument.type));
    changes_something = changes_something || read_whole_file(files.at(attachment::data(i))) !=
                                                 read_whole_file(files.at(attachment::expected(i)));
  }
  auto& account = installation.facts[account_fact];
  account = fmt::format("The reference is {}. Tolerance: {}.{}", to_text(account),
                        join({tolerances.begin(), tolerances.end()}, "; "),
                        changes_something ? ""
                                          : "\nWarning: it equals the arguments as they were "
                                            "filled, so a candidate that does nothing passes.");
  if (!unchecked.empty())
    account = fmt::format("{}\nNot compared, though not ReadOnly: {}.", to_text(account),
                          join(unchecked));
  return installation;
}

}  // namespace tuner::kernels::source
