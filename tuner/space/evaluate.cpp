#include <cmath>
#include <compare>
#include <set>

#include "tuner/core/error.hpp"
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

double real(const Operand& x) {
  if (is_string(x)) {
    const std::string text(std::get<std::string_view>(x));
    throw ExpressionError("the string '" + text + "' is used as a number");
  }
  return is_integer(x) ? static_cast<double>(as_integer(x)) : std::get<double>(x);
}

[[noreturn]] void undefined(const char* cause) {
  throw ExpressionError(cause, 0, ExpressionError::Kind::undefined);
}

[[noreturn]] void overflow() {
  throw ExpressionError("the result is too large for 64 bits", 0, ExpressionError::Kind::overflow);
}

Integer checked(bool overflowed, const Integer& result) {
  if (overflowed) overflow();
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
  if (b == 0) undefined("division by zero");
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
    if (std::isnan(result) || (a == 0 && b < 0)) undefined("the power is no real number");
    if (std::isinf(result)) overflow();
    return result;
  }
  if (b == 0) undefined("division by zero");
  if (op == Operator::divide) return a / b;
  double remainder = std::fmod(a, b);
  if (remainder != 0 && (remainder < 0) != (b < 0)) remainder += b;
  return op == Operator::modulo ? remainder : std::round((a - remainder) / b);
}

Operand arithmetic(Operator op, const Operand& a, const Operand& b) {
  const bool stays_whole = is_integer(a) && is_integer(b) && op != Operator::divide &&
                           (op != Operator::power || as_integer(b) >= 0);
  if (stays_whole) return integer_arithmetic(op, as_integer(a), as_integer(b));
  return real_arithmetic(op, real(a), real(b));
}

Integer bitwise(Operator op, const Operand& left, const Operand& right) {
  if (!is_integer(left) || !is_integer(right)) throw ExpressionError("this needs integers");
  const auto a = as_integer(left);
  const auto b = as_integer(right);
  if (op == Operator::bit_and) return a & b;
  if (op == Operator::bit_or) return a | b;
  if (op == Operator::bit_xor) return a ^ b;
  if (b < 0) undefined("a shift cannot be negative");
  return op == Operator::shift_left ? multiply(a, power(2, b)) : a >> std::min<Integer>(b, 63);
}

Integer rounded(Operator op, const Operand& x) {
  if (is_integer(x)) return as_integer(x);
  if (!(std::abs(real(x)) < 0x1p63)) overflow();
  if (op == Operator::round) return std::llrint(real(x));  // to even, as in Python
  if (op == Operator::truncate) return static_cast<Integer>(real(x));
  return static_cast<Integer>(op == Operator::floor ? std::floor(real(x)) : std::ceil(real(x)));
}

// Among the operands of a pick, whose first is the index.
std::size_t place_of(const Operand& index, Integer items) {
  if (!is_integer(index)) throw ExpressionError("an index must be an integer");
  const auto place = as_integer(index) + (as_integer(index) < 0 ? items : 0);
  if (place < 0 || place >= items) undefined("the list has no such index");
  return static_cast<std::size_t>(place + 1);
}

std::partial_ordering order(const Operand& a, const Operand& b) {
  if (is_integer(a) && is_integer(b)) return as_integer(a) <=> as_integer(b);
  if (is_string(a) && is_string(b)) {
    return std::get<std::string_view>(a) <=> std::get<std::string_view>(b);
  }
  return real(a) <=> real(b);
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
    case Operator::shift_left:
    case Operator::shift_right:
    case Operator::bit_and:
    case Operator::bit_or:
    case Operator::bit_xor:
      return bitwise(op, a, b);
    default:
      return arithmetic(op, a, b);
  }
}

Operand unary(Operator op, const Operand& x) {
  if (op == Operator::logical_not) return !is_true(x);
  if (op == Operator::log2 && real(x) <= 0) undefined("the logarithm is no real number");
  if (op == Operator::log2) return std::log2(real(x));
  if (op != Operator::negate && op != Operator::absolute) return rounded(op, x);
  const bool flips = op == Operator::negate || real(x) < 0;
  return arithmetic(flips ? Operator::subtract : Operator::add, Integer{0}, x);
}

auto located(const SyntaxNode& node, const auto& operation) {
  try {
    return operation();
  } catch (ExpressionError& error) {
    error.position = node.position;
    throw;
  }
}

void collect_variables(const SyntaxNode& node, std::set<std::size_t>& found) {
  if (node.op == Operator::variable) found.insert(node.variable);
  for (const auto& operand : node.operands) collect_variables(operand, found);
}

}  // namespace

bool is_true(const Operand& operand) {
  if (const auto* truth = std::get_if<bool>(&operand)) return *truth;
  return is_string(operand) ? !std::get<std::string_view>(operand).empty() : real(operand) != 0;
}

double as_real(const Operand& operand) try {
  return real(operand);
} catch (const ExpressionError& error) {
  throw InputError(error.what());
}

Operand evaluate_node(const SyntaxNode& node, std::span<const Operand> variables) {
  if (node.op == Operator::variable) return variables[node.variable];
  if (node.op == Operator::literal) return as_operand(node.literal);
  if (node.op == Operator::list)
    throw ExpressionError("a list stands where one value is needed", node.position);
  const auto operand = [&](std::size_t i) { return evaluate_node(node.operands[i], variables); };
  const Operand first = operand(0);
  switch (node.op) {
    case Operator::logical_and:
      return is_true(first) ? operand(1) : first;
    case Operator::logical_or:
      return is_true(first) ? first : operand(1);
    case Operator::conditional:
      return operand(is_true(first) ? 1 : 2);
    case Operator::pick:
      return operand(located(node, [&] { return place_of(first, std::ssize(node.operands) - 1); }));
    default:
      if (node.operands.size() == 1) return located(node, [&] { return unary(node.op, first); });
      const Operand second = operand(1);
      return located(node, [&] { return binary(node.op, first, second); });
  }
}

std::vector<std::size_t> variables_of(const SyntaxNode& resolved) {
  std::set<std::size_t> found;
  collect_variables(resolved, found);
  return {found.begin(), found.end()};
}

}  // namespace tuner
