// The tunable parameters of a user's kernel, and the conditions on them.
#pragma once

#include <memory>

#include "tuner/space/constrained_space.hpp"

namespace tuner::kernels::spec {

struct TuningParameter {
  std::string name;
  std::string type;  // int, uint, float, double, bool or string
  std::vector<Value> values;
  std::optional<Value> default_value;
  bool is_macro = true;  // sets that differ only in others share a program
};

// Converts a value to one of those types. Throws InputError, which begins with `place`.
Value typed(const Value& value, const std::string& type, const std::string& place);

struct Parameters {
  // Has the parameters as its variables, the sizes, and the list ProblemSize.
  [[nodiscard]] Scope scope() const;
  [[nodiscard]] Scope scope_of_lists() const;  // where a name means all its values

  // An expression's text for one configuration, with the sizes as its variables and then
  // `counters`. Without a configuration, a parameter's name means its list of values.
  [[nodiscard]] Expression formula(const std::string& text, const Configuration* configuration,
                                   const std::vector<std::string>& counters = {}) const;

  [[nodiscard]] std::vector<Operand> operands(const Configuration& configuration) const;

  // Absent if a parameter has several values and no default.
  [[nodiscard]] std::optional<Configuration> defaults() const;

  // Each with its default first, and then its other values as they were given.
  [[nodiscard]] std::vector<Parameter> in_order() const;

  // The first that meet the conditions, in that order. A default that is not among the values is
  // used only if the defaults together meet them.
  [[nodiscard]] std::vector<Configuration> first(std::size_t count) const;

  [[nodiscard]] std::unique_ptr<ConstrainedSpace> space(
      const std::vector<Expression>& limits = {}) const;
  [[nodiscard]] const Expression* broken_condition(const Configuration& configuration) const;

  // Gives the names their declared spelling and the values their types. Throws InputError.
  [[nodiscard]] Configuration spell(const Configuration& given) const;

  std::vector<TuningParameter> list;
  std::optional<std::vector<Value>> problem_size;  // if it is given, and constant
  std::vector<Expression> conditions;
  Shape sizes;                       // those that have names; see sizes.hpp
  std::string problem_size_formula;  // a list, in terms of those
};

}  // namespace tuner::kernels::spec
