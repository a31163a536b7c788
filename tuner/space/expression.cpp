#include "tuner/space/expression.hpp"

#include <cmath>
#include <compare>
#include <limits>
#include <set>

#include "tuner/error.hpp"
#include "tuner/space/syntax.hpp"

namespace tuner {
namespace {

using Integer = std::int64_t;

bool is_string(const Operand& x) { return std::holds_alternative<std::string_view>(x); }

// As in Python, a boolean is an integer.
bool is_integer(const Operand& x) {
  return std::holds_alternative<Integer>(x) || std::holds_alternative<bool>(x);
}

Integer as_integer(const Operand& x) {
  if (const auto* whole = std::get_if<Integer>(&x)) return *whole;
  return std::get<bool>(x) ? 1 : 0;
}

bool is_true(const Operand& x) {
  if (const auto* truth = std::get_if<bool>(&x)) return *truth;
  return is_string(x) ? !std::get<std::string_view>(x).empty() : as_real(x) != 0;
}

Integer checked(bool overflowed, const Integer& result) {
  if (overflowed) throw ArithmeticError("integer overflow");
  return result;
}

Integer multiply(Integer a, Integer b) {
  Integer result = 0;
  return checked(__builtin_mul_overflow(a, b, &result), result);
}

Integer power(Integer base, Integer exponent) {
  Integer result = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1) result = multiply(result, base);
    if (exponent > 1) base = multiply(base, base);
  }
  return result;
}

Integer integer_arithmetic(Operator op, Integer a, Integer b) {
  Integer result = 0;
  if (op == Operator::add) return checked(__builtin_add_overflow(a, b, &result), result);
  if (op == Operator::subtract) return checked(__builtin_sub_overflow(a, b, &result), result);
  if (op == Operator::multiply) return multiply(a, b);
  if (op == Operator::power) return power(a, b);
  if (b == 0) throw ArithmeticError("division by zero");
  if (b == -1) return op == Operator::modulo ? 0 : multiply(a, b);
  const bool rounded_up = a % b != 0 && (a < 0) != (b < 0);  // Python rounds down
  if (op == Operator::modulo) return a % b + (rounded_up ? b : 0);
  return a / b - (rounded_up ? 1 : 0);
}

double real_arithmetic(Operator op, double a, double b) {
  if (op == Operator::add) return a + b;
  if (op == Operator::subtract) return a - b;
  if (op == Operator::multiply) return a * b;
  if (op == Operator::power) {
    const double result = std::pow(a, b);
    if (!std::isfinite(result)) throw ArithmeticError("the power is no finite real number");
    return result;
  }
  if (b == 0) throw ArithmeticError("division by zero");
  if (op == Operator::divide) return a / b;
  double remainder = std::fmod(a, b);
  if (remainder != 0 && (remainder < 0) != (b < 0)) remainder += b;
  return op == Operator::modulo ? remainder : std::round((a - remainder) / b);
}

Operand arithmetic(Operator op, const Operand& a, const Operand& b) {
  const bool stays_whole = is_integer(a) && is_integer(b) && op != Operator::divide &&
                           (op != Operator::power || as_integer(b) >= 0);
  if (stays_whole) return integer_arithmetic(op, as_integer(a), as_integer(b));
  return real_arithmetic(op, as_real(a), as_real(b));
}

std::partial_ordering order(const Operand& a, const Operand& b) {
  if (is_integer(a) && is_integer(b)) return as_integer(a) <=> as_integer(b);
  if (is_string(a) && is_string(b)) {
    return std::get<std::string_view>(a) <=> std::get<std::string_view>(b);
  }
  return as_real(a) <=> as_real(b);
}

bool equal(const Operand& a, const Operand& b) {
  return is_string(a) == is_string(b) && std::is_eq(order(a, b));
}

Operand binary(Operator op, const Operand& a, const Operand& b) {
  switch (op) {
    case Operator::equal:
      return equal(a, b);
    case Operator::not_equal:
      return !equal(a, b);
    case Operator::less:
      return std::is_lt(order(a, b));
    case Operator::less_equal:
      return std::is_lteq(order(a, b));
    case Operator::greater:
      return std::is_gt(order(a, b));
    case Operator::greater_equal:
      return std::is_gteq(order(a, b));
    case Operator::minimum:
      return std::is_lt(order(b, a)) ? b : a;
    case Operator::maximum:
      return std::is_gt(order(b, a)) ? b : a;
    default:
      return arithmetic(op, a, b);
  }
}

Operand evaluate_node(const SyntaxNode& node, std::span<const Operand> variables) {
  if (node.op == Operator::variable) return variables[node.variable];
  if (node.op == Operator::literal) return as_operand(node.literal);
  const auto operand = [&](std::size_t i) { return evaluate_node(node.operands[i], variables); };
  const Operand first = operand(0);
  switch (node.op) {
    case Operator::negate:
      return arithmetic(Operator::subtract, Integer{0}, first);
    case Operator::absolute:
      return arithmetic(as_real(first) < 0 ? Operator::subtract : Operator::add, Integer{0}, first);
    case Operator::logical_not:
      return !is_true(first);
    case Operator::logical_and:
      return is_true(first) ? operand(1) : first;
    case Operator::logical_or:
      return is_true(first) ? first : operand(1);
    case Operator::conditional:
      return operand(is_true(first) ? 1 : 2);
    default:
      return binary(node.op, first, operand(1));
  }
}

void collect_variables(const SyntaxNode& node, std::set<std::size_t>& found) {
  if (node.op == Operator::variable) found.insert(node.variable);
  for (const auto& operand : node.operands) collect_variables(operand, found);
}

}  // namespace

Operand as_operand(const Value& value) {
  return std::visit([](const auto& held) { return Operand(held); }, value);
}

double as_real(const Operand& operand) {
  if (is_string(operand)) {
    const std::string text(std::get<std::string_view>(operand));
    throw InputError("the string '" + text + "' is used as a number");
  }
  return is_integer(operand) ? static_cast<double>(as_integer(operand)) : std::get<double>(operand);
}

Expression::Expression(std::string text, const std::vector<std::string>& variables,
                       const NamedValues& constants)
    : text_(std::move(text)),
      root_(std::make_shared<SyntaxNode>(parse_expression(text_, variables, constants))) {
  std::set<std::size_t> found;
  collect_variables(*root_, found);
  variables_.assign(found.begin(), found.end());
}

Operand Expression::evaluate(std::span<const Operand> variables) const {
  try {
    return evaluate_node(*root_, variables);
  } catch (const InputError& error) {
    throw InputError(std::string(error.what()) + " in \"" + text_ + "\"");
  }
}

bool Expression::holds(std::span<const Operand> variables) const {
  try {
    return is_true(evaluate(variables));
  } catch (const ArithmeticError&) {
    return false;
  }
}

}  // namespace tuner
