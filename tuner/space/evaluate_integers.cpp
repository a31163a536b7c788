// Counting a space evaluates its constraints millions of times, and nearly all of them stay within
// the natural numbers. This does those several times as fast as evaluate.cpp, and gives up on the
// rest.
#include <algorithm>

#include "tuner/space/syntax.hpp"

namespace tuner {
namespace {

using Integer = std::int64_t;

// Values stay below this, so no sum or product overflows.
constexpr Integer limit = Integer{1} << 31U;
constexpr Integer gave_up = -1;

Integer combine(Operator op, Integer a, Integer b) {
  switch (op) {
    case Operator::add:
      return a + b;
    case Operator::subtract:
      return a - b;
    case Operator::multiply:
      return a * b;
    case Operator::floor_divide:
      return b == 0 ? gave_up : static_cast<std::uint32_t>(a) / static_cast<std::uint32_t>(b);
    case Operator::modulo:
      return b == 0 ? gave_up : static_cast<std::uint32_t>(a) % static_cast<std::uint32_t>(b);
    case Operator::equal:
      return a == b;
    case Operator::not_equal:
      return a != b;
    case Operator::less:
      return a < b;
    case Operator::less_equal:
      return a <= b;
    case Operator::greater:
      return a > b;
    case Operator::greater_equal:
      return a >= b;
    case Operator::minimum:
      return std::min(a, b);
    case Operator::maximum:
      return std::max(a, b);
    default:
      return gave_up;
  }
}

Integer of_branch(const SyntaxNode& node, const Operand* variables);

// Negative if it gives up.
inline Integer value_of(const SyntaxNode& node, const Operand* variables) {
  if (!node.operands.empty()) return of_branch(node, variables);
  const auto* whole = node.op == Operator::variable
                          ? std::get_if<Integer>(&variables[node.variable])
                          : std::get_if<Integer>(&node.literal);
  return whole != nullptr && *whole < limit ? *whole : gave_up;
}

Integer of_branch(const SyntaxNode& node, const Operand* variables) {
  const auto a = value_of(node.operands[0], variables);
  if (a < 0 || node.operands.size() != 2) return gave_up;
  if (node.op == Operator::logical_and) return a == 0 ? a : value_of(node.operands[1], variables);
  if (node.op == Operator::logical_or) return a != 0 ? a : value_of(node.operands[1], variables);
  const auto b = value_of(node.operands[1], variables);
  const auto result = b < 0 ? gave_up : combine(node.op, a, b);
  return result < limit ? result : gave_up;
}

}  // namespace

std::optional<bool> holds_for_integers(const SyntaxNode& resolved,
                                       std::span<const Operand> variables) {
  const auto value = value_of(resolved, variables.data());
  return value < 0 ? std::nullopt : std::optional(value != 0);
}

}  // namespace tuner
