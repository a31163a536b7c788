#include "kernels/spec/sequence.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <cmath>

#include "tuner/core/text.hpp"
#include "tuner/job/executor.hpp"

namespace tuner::kernels::spec {
namespace {

constexpr int deepest_loop = 8;
constexpr std::size_t most_steps = 1'000'000;  // launches and turns of loops, in one run

struct Reader {
  const Entry& usual;
  const std::vector<std::string>& names;

  [[nodiscard]] std::vector<Step> steps(const std::vector<Entry>& entries, const Scope& scope,
                                        int depth) const {
    std::vector<Step> all;
    for (const auto& entry : entries) {
      const bool has_body = entry.find("For") || entry.find("Launches");
      auto& step = all.emplace_back(has_body ? group(entry, scope, depth) : launch(entry, scope));
      if (const auto condition = entry.find("When")) step.condition = condition->expression(scope);
    }
    return all;
  }

  [[nodiscard]] Step group(const Entry& entry, const Scope& scope, int depth) const {
    if (depth == deepest_loop) entry.fail(fmt::format("loops nest at most {} deep", deepest_loop));
    if (entry.find("For") || entry.find("Range")) return loop(entry, scope, depth);
    return {.body = steps(entry.at("Launches").items(), scope, depth + 1)};
  }

  [[nodiscard]] Step loop(const Entry& entry, Scope scope, int depth) const {
    Step step{.counter = entry.at("For").identifier()};
    if (std::ranges::count(scope.variables, step.counter) +
            std::ranges::count(names, step.counter) >
        0)
      entry.at("For").fail(fmt::format("the name {} is taken", step.counter));
    for (const auto& bound : entry.at("Range").items())
      step.range.push_back(bound.expression(scope));
    if (step.range.size() == 2) step.range.emplace_back("1", scope);
    if (step.range.size() != 3) entry.at("Range").fail("it is [start, end] or [start, end, step]");
    scope.variables.push_back(step.counter);
    step.body = steps(entry.at("Launches").items(), scope, depth + 1);
    return step;
  }

  [[nodiscard]] Step launch(const Entry& entry, const Scope& scope) const {
    Step step{
        .kernel_name = (entry.find("KernelName") ? entry : usual).at("KernelName").identifier(),
        .rule = LaunchRule::of_step(entry, usual, scope)};
    for (const auto& argument : entry.items_at("Arguments")) {
      const auto named = std::ranges::find(names, trimmed(argument.text()));
      if (named == names.end()) {
        step.arguments.emplace_back(argument.expression(scope));
      } else {
        step.arguments.emplace_back(ArgumentIndex{static_cast<std::size_t>(named - names.begin())});
      }
    }
    for (std::size_t i = 0; i < names.size() && !entry.find("Arguments"); ++i)
      step.arguments.emplace_back(ArgumentIndex{i});
    return step;
  }
};

struct Unroller {
  std::vector<Operand> variables;
  std::vector<Dispatch> dispatches;
  std::size_t steps_taken = 0;

  [[nodiscard]] std::int32_t whole(const Expression& expression) const {
    const double value = value_of(expression, variables);
    if (value == std::trunc(value) && std::abs(value) <= INT_MAX)
      return static_cast<std::int32_t>(value);
    throw CandidateFailure(Status::launch_failed, fmt::format("\"{}\" gives {}, which is no int",
                                                              expression.text(), value));
  }

  void count_step() {
    if (++steps_taken <= most_steps) return;
    throw CandidateFailure(Status::launch_failed,
                           fmt::format("its Launches take more than {} steps", most_steps));
  }

  void take(const std::vector<Step>& steps) {
    for (const auto& step : steps) {
      count_step();
      if (step.condition && value_of(*step.condition, variables) == 0) continue;
      if (step.rule) {
        launch(step);
      } else {
        step.range.empty() ? take(step.body) : loop(step);
      }
    }
  }

  void loop(const Step& step) {
    const std::int64_t end = whole(step.range[1]);
    const std::int64_t by = whole(step.range[2]);
    if (by == 0) throw CandidateFailure(Status::launch_failed, "a Range has the step 0");
    for (std::int64_t at = whole(step.range[0]); by > 0 ? at < end : at > end; at += by) {
      count_step();
      variables.emplace_back(at);
      take(step.body);
      variables.pop_back();
    }
  }

  void launch(const Step& step) {
    auto& dispatch =
        dispatches.emplace_back(Dispatch{step.kernel_name, step.rule->launch(variables)});
    for (const auto& argument : step.arguments) {
      if (const auto* index = std::get_if<ArgumentIndex>(&argument)) {
        dispatch.arguments.emplace_back(*index);
      } else {
        dispatch.arguments.emplace_back(whole(std::get<Expression>(argument)));
      }
    }
  }
};

void gather(const std::vector<Step>& steps, std::vector<Expression>& all) {
  for (const auto& step : steps) {
    if (step.condition) all.push_back(*step.condition);
    if (step.rule) std::ranges::copy(step.rule->expressions(), std::back_inserter(all));
    for (const auto& argument : step.arguments) {
      if (const auto* expression = std::get_if<Expression>(&argument)) all.push_back(*expression);
    }
    std::ranges::copy(step.range, std::back_inserter(all));
    gather(step.body, all);
  }
}

std::string identity_of(const std::vector<Step>& steps) {
  std::string text;
  for (const auto& step : steps) {
    text += fmt::format("({};{};{};{}", step.condition ? step.condition->text() : "",
                        step.kernel_name, step.rule ? step.rule->identity() : "", step.counter);
    for (const auto& argument : step.arguments) {
      const auto* index = std::get_if<ArgumentIndex>(&argument);
      text += index != nullptr ? fmt::format(";#{}", index->value)
                               : ";" + std::get<Expression>(argument).text();
    }
    for (const auto& bound : step.range) text += ";" + bound.text();
    text += identity_of(step.body) + ")";
  }
  return text;
}

}  // namespace

Sequence::Sequence(const std::vector<Entry>& launches, const Entry& usual, const Scope& scope,
                   const std::vector<std::string>& names)
    : steps_(Reader{usual, names}.steps(launches, scope, 0)) {}

std::vector<Dispatch> Sequence::unroll(std::vector<Operand> variables) const {
  Unroller unroller{std::move(variables)};
  unroller.take(steps_);
  return std::move(unroller.dispatches);
}

std::vector<Expression> Sequence::expressions() const {
  std::vector<Expression> all;
  gather(steps_, all);
  return all;
}

std::string Sequence::identity() const { return identity_of(steps_); }

std::vector<const Step*> launches_of(const std::vector<Step>& steps) {
  std::vector<const Step*> all;
  for (const auto& step : steps) {
    if (step.rule) all.push_back(&step);
    std::ranges::copy(launches_of(step.body), std::back_inserter(all));
  }
  return all;
}

}  // namespace tuner::kernels::spec
