// The launches that make up one run: a list, with conditions and loops. docs/own-kernel.md has its
// form. Users' T1 files and the recipes of our own kernels both use it.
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

struct Dispatch {
  std::string kernel_name;
  Launch launch;
  std::vector<std::variant<ArgumentIndex, std::int32_t>> arguments;
};

class Sequence {
 public:
  // `usual` supplies what a launch leaves out. `names` are the problem's arguments; a launch that
  // lists none gets them all. Throws InputError.
  Sequence(const std::vector<Entry>& launches, const Entry& usual, const Scope& scope,
           const std::vector<std::string>& names);

  // Throws CandidateFailure.
  [[nodiscard]] std::vector<Dispatch> unroll(std::vector<Operand> variables) const;

  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }
  [[nodiscard]] std::vector<Expression> expressions() const;
  [[nodiscard]] std::string identity() const;

 private:
  std::vector<Step> steps_;
};

// Each launch, whatever loop it is in.
std::vector<const Step*> launches_of(const std::vector<Step>& steps);

}  // namespace tuner::kernels::spec
