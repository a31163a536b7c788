// The sizes of one launch, as expressions of the parameters.
#pragma once

#include "tuner/backend/backend.hpp"
#include "tuner/space/expression.hpp"

namespace tuner::kernels::spec {

inline const std::array<std::string, 3> axis_names{"X", "Y", "Z"};

struct LaunchRule {
  // What an extent counts. That of a problem is divided by the divisors, to give work-groups.
  enum class Unit { items, groups, problem };

  struct Axis {
    Expression local;
    Expression extent;
    std::vector<Expression> divisors;
  };

  // A local size of 0 along X leaves the work-group to the driver. Throws CandidateFailure if no
  // such launch is possible.
  [[nodiscard]] Grid grid(std::span<const Operand> parameters) const;

  // What Kernel Tuner defines besides the parameters. Only Unit::problem has any.
  [[nodiscard]] NamedValues definitions(const Grid& grid) const;

  // Holds for work-groups of at most this many items.
  [[nodiscard]] Expression group_limit(std::int64_t most, const Scope& scope) const;
  [[nodiscard]] Expression divisibility(const Scope& scope) const;  // of the grid by its groups

  [[nodiscard]] const Expression& local(std::size_t axis) const { return axes.at(axis).local; }
  [[nodiscard]] const Expression& extent(std::size_t axis) const { return axes.at(axis).extent; }
  [[nodiscard]] std::string global_text(std::size_t axis) const;  // an expression, in work-items
  [[nodiscard]] std::string identity() const;  // the unit and every expression, as text

  Unit unit = Unit::items;
  std::vector<Axis> axes;   // three
  unsigned dimensions = 1;  // as many of them as are declared
};

// Throws CandidateFailure.
double value_of(const Expression& expression, std::span<const Operand> parameters);

// A size's value, truncated as Kernel Tuner and KTT do. Throws CandidateFailure unless it is 1 or
// more.
std::size_t size_from(const Expression& expression, std::span<const Operand> parameters);

}  // namespace tuner::kernels::spec
