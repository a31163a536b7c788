// Constraints are expressions with Python's syntax and meaning, which is what users of other tuners
// write: + - * / // % **, comparisons and chains of them, and, or, not, `x if c else y`, min, max
// and abs. They are parsed here and never executed by anything else.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "tuner/value.hpp"

namespace tuner {

// A Value that is cheap to copy: it only views a string.
using Operand = std::variant<bool, std::int64_t, double, std::string_view>;

Operand as_operand(const Value& value);

// A division by zero, or an integer past 64 bits.
class ArithmeticError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct SyntaxNode;

class Expression {
 public:
  // A name stands for the variable of that index, or else for a constant. Throws InputError with
  // the position.
  Expression(std::string text, const std::vector<std::string>& variables,
             const NamedValues& constants);

  // Throws ArithmeticError, and InputError for an operator that the types do not have.
  [[nodiscard]] Operand evaluate(std::span<const Operand> variables) const;

  // False where the arithmetic fails: `A % B == 0` rules out B = 0.
  [[nodiscard]] bool holds(std::span<const Operand> variables) const;

  [[nodiscard]] const std::string& text() const { return text_; }

  // The indices of the variables that it reads, ascending.
  [[nodiscard]] const std::vector<std::size_t>& variables() const { return variables_; }

 private:
  std::string text_;
  std::shared_ptr<const SyntaxNode> root_;
  std::vector<std::size_t> variables_;
};

// Throws InputError for a string.
double as_real(const Operand& operand);

}  // namespace tuner
