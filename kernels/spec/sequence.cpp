#include "kernels/spec/sequence.hpp"

#include <fmt/core.h>

#include <climits>
#include <cmath>

#include "tuner/job/executor.hpp"

namespace tuner::kernels::spec {
namespace {

constexpr std::size_t most_steps = 1'000'000;  // launches and turns of loops, in one run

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
        dispatches.emplace_back(Dispatch{step.kernel_name, step.rule->grid(variables)});
    for (const auto& argument : step.arguments) {
      if (const auto* index = std::get_if<ArgumentIndex>(&argument)) {
        dispatch.arguments.emplace_back(*index);
      } else {
        dispatch.arguments.emplace_back(whole(std::get<Expression>(argument)));
      }
    }
  }
};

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

std::vector<Dispatch> Sequence::unroll(std::vector<Operand> variables) const {
  Unroller unroller{std::move(variables)};
  unroller.take(steps);
  return std::move(unroller.dispatches);
}

std::string Sequence::identity() const { return identity_of(steps); }

}  // namespace tuner::kernels::spec
