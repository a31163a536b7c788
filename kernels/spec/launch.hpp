// How a user's kernel is launched, in either dialect of T1.
#pragma once

#include <array>

#include "tuner/core/entry.hpp"

namespace tuner::kernels::spec {

struct Launch {
  unsigned dimensions = 1;
  std::array<std::size_t, 3> global{};  // in work-items
  std::array<std::size_t, 3> local{};
};

class LaunchRule {
 public:
  // Of a KernelSpecification, or of its ReferenceKernel. Throws InputError.
  LaunchRule(const Entry& kernel, const Scope& scope);

  // Of one of its Launches, which takes what it leaves out from `usual`.
  static LaunchRule of_step(const Entry& step, const Entry& usual, const Scope& scope);

  // Throws CandidateFailure if no such launch is possible.
  [[nodiscard]] Launch launch(std::span<const Operand> parameters) const;

  // What Kernel Tuner defines besides the parameters; nothing in the other dialect.
  [[nodiscard]] NamedValues definitions(const Launch& launch) const;

  // Holds for work-groups of at most this many items.
  [[nodiscard]] Expression group_limit(std::int64_t most, const Scope& scope) const;

  [[nodiscard]] const Expression& local(std::size_t axis) const { return axes_.at(axis).local; }
  [[nodiscard]] const Expression& extent(std::size_t axis) const { return axes_.at(axis).extent; }
  [[nodiscard]] std::vector<Expression> expressions() const;
  [[nodiscard]] std::string identity() const;

 private:
  struct Axis {
    Expression local;
    Expression extent;
    std::vector<Expression> divisors;
  };

  enum class Unit { items, groups, problem };  // of an extent

  LaunchRule(Unit unit, const Entry& grid, const Entry& group, const Scope& scope);

  static Unit unit_of(const Entry& kernel, const Scope& scope);
  static Unit stated_unit(const Entry& kernel);

  Unit unit_;
  std::vector<Axis> axes_;
};

// Throws CandidateFailure.
double value_of(const Expression& expression, std::span<const Operand> parameters);

// A size's value, truncated as both dialects do. Throws CandidateFailure unless it is 1 or more.
std::size_t size_from(const Expression& expression, std::span<const Operand> parameters);

}  // namespace tuner::kernels::spec
