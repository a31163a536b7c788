// Expressions with Python's syntax and meaning, which is what users of other tuners write;
// docs/spaces.md lists what they may hold. They are parsed here and never executed by anything
// else.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "tuner/core/value.hpp"

namespace tuner {

// A Value that is cheap to copy: it only views a string.
using Operand = std::variant<bool, std::int64_t, double, std::string_view>;

Operand as_operand(const Value& value);
Value as_value(const Operand& operand);

// A division by zero, or an integer past 64 bits.
class ArithmeticError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline constexpr std::size_t longest_list = 100'000;

// What names stand for; the first of these that has one counts.
struct Scope {
  std::vector<std::string> variables;  // given at evaluation, in this order
  NamedValues constants;
  std::map<std::string, std::vector<Value>> lists;

  std::string origin;             // the file and key, for errors
  bool refuses_overflow = false;  // as an InputError, where Python would go on with big numbers
  bool is_generated = false;      // a program has written the text, so it may be of any length
};

struct SyntaxNode;

class Expression {
 public:
  Expression() = default;  // must be assigned before it is evaluated

  // Both throw InputError with the position.
  Expression(std::string text, const Scope& scope);
  Expression(std::string text, const std::vector<std::string>& variables,
             const NamedValues& constants);

  // Holds where one of these does. They have the same variables; the text is the first one's.
  static Expression any_of(const std::vector<Expression>& all);

  // Throws ArithmeticError, and InputError for an operator that the types do not have.
  [[nodiscard]] Operand evaluate(std::span<const Operand> variables) const;

  // False where the arithmetic fails: `A % B == 0` rules out B = 0.
  [[nodiscard]] bool holds(std::span<const Operand> variables) const;

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::string& origin() const { return origin_; }

  // As an expression of C on doubles, with these in the place of the variables. It calls the
  // functions of configs/selector.h.in, whose names begin with `prefix`. Throws InputError for a
  // string.
  [[nodiscard]] std::string in_c(const std::vector<std::string>& variables,
                                 const std::string& prefix) const;

  // The indices of the variables that it reads, ascending.
  [[nodiscard]] const std::vector<std::size_t>& variables() const { return variables_; }

 private:
  std::string text_;
  std::string origin_;
  bool refuses_overflow_ = false;
  std::shared_ptr<const SyntaxNode> root_;
  std::vector<std::size_t> variables_;
};

// The items of a list, or a single value. The scope must have no variables. Throws InputError.
std::vector<Value> list_values(const std::string& text, const Scope& scope);

// Throws InputError for a string.
double as_real(const Operand& operand);

}  // namespace tuner
