#include "kernels/spec/checks/reference.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "kernels/spec/declared_type.hpp"
#include "kernels/spec/executor.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/text.hpp"

namespace tuner::kernels::spec {
namespace {

// The first configurations differ only in their last parameters, and may all share one fault.
constexpr std::size_t tried_in_order = 16;
constexpr int drawn_afterwards = 48;
constexpr int most_hangs = 2;

// Either kind is given up once this many have failed and that has taken so long, without compiling.
constexpr int fewest_attempts = 3;
constexpr double longest_failing_s = 8;

constexpr std::size_t most_causes = 4;

std::string describe(const Trial& failure) {
  return fmt::format("{}: {}", to_text(failure.status), failure.cause);
}

Trial run_as_reference(const ReferenceSearch& search, const Configuration& configuration) {
  return run_all(search.runner, {reference_request(search, configuration)}).front();
}

// Another configuration is unlikely to cure either, and each attempt is slow.
bool is_hang_or_race(const Trial& trial) {
  return trial.status == Status::timed_out || trial.cause.starts_with(unrepeatable_cause);
}

// The last trial is the one that ran, unless all failed.
std::vector<Trial> try_until_one_runs(const ReferenceSearch& search) {
  const auto first = search.spec.parameters.first(tried_in_order);
  std::vector<Configuration> drawn;
  Random random(0);
  for (int i = 0; i < drawn_afterwards; ++i) {
    if (const auto point = search.space.sample(random))
      drawn.push_back(search.space.configuration(*point));
  }
  std::vector<Trial> trials;
  for (const auto& candidates : {first, drawn}) {
    double ends_s = search.runner.now() + longest_failing_s;
    int attempts = 0;
    for (const auto& candidate : candidates) {
      if (std::ranges::count(trials, candidate, &Trial::configuration) > 0) continue;
      const auto& trial = trials.emplace_back(run_as_reference(search, candidate));
      if (!is_failure(trial.status) || std::ranges::count_if(trials, is_hang_or_race) == most_hangs)
        return trials;
      ends_s += trial.build_s;
      if (++attempts >= fewest_attempts && search.runner.now() > ends_s) break;
    }
  }
  return trials;
}

[[noreturn]] void give_up(const std::vector<Trial>& failures) {
  auto text =
      fmt::format("no configuration can serve as the reference, of {} tried", failures.size());
  std::set<std::string> causes;
  for (const auto& failure : failures) {
    if (causes.size() < most_causes && causes.insert(failure.cause).second)
      text += fmt::format("\n  {}\n    {}", to_text(failure.configuration), describe(failure));
  }
  throw NoReference(text, failures);
}

Installation from_a_configuration(const ReferenceSearch& search, const std::vector<Trial>& trials) {
  const auto& chosen = trials.back();
  const auto defaults = search.spec.parameters.defaults();
  if (chosen.configuration == defaults) {
    return {.current = *defaults,
            .facts = {{reference_fact, "default"},
                      {account_fact, "the output of the default configuration"}}};
  }
  auto account = fmt::format("the output of the first configuration that runs, {}",
                             to_text(chosen.configuration));
  NamedValues facts{{reference_fact, "first"}};
  if (defaults) {
    if (trials.front().configuration != defaults) facts[stand_in_fact] = "";
    account += trials.front().configuration == defaults
                   ? " (the default fails; " + describe(trials.front()) + ")"
                   : " (the default breaks a condition)";
  }
  facts[account_fact] = account;
  return {.current = chosen.configuration, .facts = facts};
}

// Reference data covers only the file's inputs. On other inputs, the reference is a configuration
// that reproduces that data.
std::pair<Installation, Trial> find_reference(const ReferenceSearch& search) {
  const auto& spec = search.spec;
  const auto first = spec.parameters.first(1).front();
  if (spec.reference) {
    const auto name = "the reference kernel " + spec.reference->kernel_name;
    const auto trial = run_as_reference(search, first);
    if (is_failure(trial.status)) throw JobError(name + " fails; " + describe(trial));
    return {{.current = first,
             .facts = {{reference_fact, "kernel"}, {account_fact, "the output of " + name}}},
            trial};
  }
  const auto trials = try_until_one_runs(search);
  if (is_failure(trials.back().status)) give_up(trials);
  if (spec.has_judge)
    return {{.current = trials.back().configuration,
             .facts = {{reference_fact, "function"}, {account_fact, "your function"}}},
            trials.back()};
  if (!spec.has_reference_data()) return {from_a_configuration(search, trials), trials.back()};
  const auto account = "the file's reference data, and on other inputs the output of " +
                       to_text(trials.back().configuration);
  return {{.current = first, .facts = {{reference_fact, "data"}, {account_fact, account}}},
          trials.back()};
}

std::string tolerance_text(const Argument& argument, const Layout& layout) {
  const auto is_loosened = [&](const Member& member) {
    return argument.tolerance.applies_to(member.type);
  };
  if (std::ranges::any_of(layout.members, is_loosened)) return argument.tolerance.text();
  return layout.has_reals() ? "what rounding explains" : "none for integers";
}

}  // namespace

Reference establish_reference(const ReferenceSearch& search) {
  auto [installation, on_file] = find_reference(search);
  auto checks = plan_checks(search, on_file);

  const auto& files = search.files;
  const auto& arguments = search.spec.arguments;
  const auto layouts = layouts_of(arguments, read_whole_file(files.at(attachment::types)));
  std::set<std::string> tolerances;
  std::vector<std::string> sizes;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].is_compared)
      tolerances.insert(search.spec.has_judge ? "its own"
                                              : tolerance_text(arguments[i], layouts[i]));
    if (arguments[i].memory != Argument::Memory::vector) continue;
    sizes.push_back(fmt::format(
        "{}[{}]", arguments[i].name,
        std::filesystem::file_size(files.at(attachment::data(i))) / arguments[i].type.bytes()));
  }
  auto& facts = installation.facts;
  facts[account_fact] =
      fmt::format("The reference is {}. Tolerance: {}.", to_text(facts[account_fact]),
                  join({tolerances.begin(), tolerances.end()}, "; "));
  facts[sizes_fact] = join(sizes);
  facts[warnings_fact] = join(checks.warnings, "\n");
  return {std::move(installation), std::make_shared<CheckPlan>(std::move(checks))};
}

Reference combined(const std::vector<Reference>& references, const std::vector<Shape>& sizes) {
  if (sizes.front().empty()) return references.front();
  auto installation = references.front().installation;
  CheckPlan all;
  std::vector<std::string> texts;
  for (std::size_t i = 0; i < references.size(); ++i) {
    const auto& [each_trial, verification, builds, warnings] = *references[i].checks;
    std::ranges::copy(each_trial, std::back_inserter(all.each_trial));
    std::ranges::copy(verification, std::back_inserter(all.verification));
    all.builds = std::max(all.builds, builds);
    for (const auto& warning : warnings) {
      if (std::ranges::count(all.warnings, warning) == 0) all.warnings.push_back(warning);
    }
    texts.push_back(describe_shape(sizes[i]));
    const auto& facts = references[i].installation.facts;
    if (facts.contains(stand_in_fact)) {
      auto& lines = installation.facts.try_emplace(stand_in_fact, "").first->second;
      lines = to_text(lines) + cause_at(sizes[i]) + "\n";
    }
    if (facts.at(account_fact) != references.front().installation.facts.at(account_fact)) {
      installation.facts[account_fact] =
          fmt::format("{}\nBut at {}: {}", to_text(installation.facts[account_fact]), texts.back(),
                      to_text(facts.at(account_fact)));
    }
    const auto differs = [&](const Reference& other) {
      return other.installation.facts.at(account_fact) != facts.at(account_fact);
    };
    if (facts.at(reference_fact) != Value("first") || std::ranges::none_of(references, differs))
      continue;
    installation.facts[reference_fact] = facts.at(reference_fact);
    all.warnings.push_back(
        fmt::format("At {} the default parameters cannot be the reference, so a bug of the set "
                    "that takes their place goes unnoticed. Give a ReferenceKernel.",
                    texts.back()));
  }
  installation.facts[sizes_fact] = join(texts, "; ");
  installation.facts[warnings_fact] = join(all.warnings, "\n");
  return {std::move(installation), std::make_shared<CheckPlan>(std::move(all))};
}

}  // namespace tuner::kernels::spec
