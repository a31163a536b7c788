// The ConfigurationSpace of a T1 file.
#pragma once

#include <memory>

#include "tuner/core/entry.hpp"
#include "tuner/space/constrained_space.hpp"

namespace tuner::kernels::spec {

class Parameters {
 public:
  // Of the whole file. Throws InputError.
  explicit Parameters(const Entry& file);

  // Has the parameters as its variables, and the list ProblemSize.
  [[nodiscard]] const Scope& scope() const { return scope_; }
  [[nodiscard]] Scope scope_of_lists() const;  // where a name means all its values
  [[nodiscard]] std::vector<Operand> operands(const Configuration& configuration) const;

  // Each with its default first, then in the file's order.
  [[nodiscard]] const std::vector<Parameter>& in_order() const { return in_order_; }
  [[nodiscard]] const std::optional<Configuration>& defaults() const { return defaults_; }

  // The first that meet the conditions, in that order.
  [[nodiscard]] std::vector<Configuration> first(std::size_t count) const;

  [[nodiscard]] std::unique_ptr<ConstrainedSpace> space(
      const std::vector<Expression>& limits = {}) const;
  [[nodiscard]] const Expression* broken_condition(const Configuration& configuration) const;

  // Gives the names the file's spelling and the values its types. Throws InputError.
  [[nodiscard]] Configuration spell(const Configuration& given) const;

 private:
  void add(const Entry& parameter);

  Scope scope_;
  std::map<std::string, std::string> types_;
  std::map<std::string, std::vector<Value>> values_;
  std::vector<Parameter> in_order_;
  std::optional<Configuration> defaults_;  // if there is no doubt about any parameter
  std::vector<Expression> conditions_;
};

}  // namespace tuner::kernels::spec
