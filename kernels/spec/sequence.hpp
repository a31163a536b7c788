// The launches that make up one run: a list, with conditions and loops. docs/own-kernel.md has its
// form. Users' T1 files and the recipes of the native kernels both use it.
#pragma once

#include <variant>

#include "kernels/spec/launch.hpp"

namespace tuner::kernels::spec {

struct ArgumentIndex {
  std::size_t value = 0;
};

struct Step {
  std::optional<Expression> condition;

  // A launch has these,
  std::string kernel_name;
  std::optional<LaunchRule> rule;
  std::vector<std::variant<ArgumentIndex, Expression>> arguments;

  // and a loop these. A group has only a body.
  std::string counter;
  std::vector<Expression> range;  // as Python's: start, end and step
  std::vector<Step> body;
};

// One launch of an unrolled sequence.
struct Dispatch {
  std::string kernel_name;
  Grid grid;
  std::vector<std::variant<ArgumentIndex, std::int32_t>> arguments;
};

struct Sequence {
  // Throws CandidateFailure.
  [[nodiscard]] std::vector<Dispatch> unroll(std::vector<Operand> variables) const;

  [[nodiscard]] std::string identity() const;  // every step and expression, as text

  std::vector<Step> steps;
};

}  // namespace tuner::kernels::spec
