#include <fmt/format.h>

#include <cmath>
#include <map>

#include "tuner/space/syntax.hpp"

namespace tuner {
namespace {

// The operands are {0}, {1} and {2}, and the functions' prefix is {3}.
const std::map<Operator, const char*> c_forms{
    {Operator::negate, "(-{0})"},
    {Operator::add, "({0} + {1})"},
    {Operator::subtract, "({0} - {1})"},
    {Operator::multiply, "({0} * {1})"},
    {Operator::divide, "({0} / {1})"},
    {Operator::floor_divide, "{3}_quotient({0}, {1})"},
    {Operator::modulo, "{3}_modulo({0}, {1})"},
    {Operator::power, "pow({0}, {1})"},
    {Operator::shift_left, "({0} * pow(2.0, {1}))"},
    {Operator::shift_right, "{3}_floor({0} / pow(2.0, {1}))"},
    {Operator::bit_and, "{3}_and({0}, {1})"},
    {Operator::bit_or, "({0} + {1} - {3}_and({0}, {1}))"},
    {Operator::bit_xor, "({0} + {1} - 2 * {3}_and({0}, {1}))"},
    {Operator::round, "nearbyint({0})"},
    {Operator::log2, "log2({0})"},
    {Operator::equal, "({0} == {1} ? 1.0 : 0.0)"},
    {Operator::not_equal, "({0} != {1} ? 1.0 : 0.0)"},
    {Operator::less, "({0} < {1} ? 1.0 : 0.0)"},
    {Operator::less_equal, "({0} <= {1} ? 1.0 : 0.0)"},
    {Operator::greater, "({0} > {1} ? 1.0 : 0.0)"},
    {Operator::greater_equal, "({0} >= {1} ? 1.0 : 0.0)"},
    {Operator::logical_not, "({0} == 0 ? 1.0 : 0.0)"},
    {Operator::logical_and, "{3}_both({0}, {1})"},
    {Operator::logical_or, "{3}_either({0}, {1})"},
    {Operator::conditional, "({0} != 0 ? {1} : {2})"},
    {Operator::minimum, "(-{3}_max(-{0}, -{1}))"},
    {Operator::maximum, "{3}_max({0}, {1})"},
    {Operator::absolute, "{3}_max({0}, -{0})"},
    {Operator::truncate, "{3}_int({0})"},
    {Operator::floor, "{3}_floor({0})"},
    {Operator::ceiling, "(-{3}_floor(-{0}))"}};

}  // namespace

std::string node_in_c(const SyntaxNode& resolved, const std::vector<std::string>& variables,
                      const std::string& prefix) {
  if (resolved.op == Operator::variable) return variables.at(resolved.variable);
  if (resolved.op == Operator::literal) {
    if (std::holds_alternative<std::string>(resolved.literal))
      throw ExpressionError("a string that depends on a size has no formula", resolved.position);
    const double value = as_real(as_operand(resolved.literal));
    if (std::isnan(value)) return "NAN";
    if (std::isinf(value)) return value > 0 ? "HUGE_VAL" : "(-HUGE_VAL)";
    const auto digits = fmt::format("{}", value);
    const auto text = digits + (digits.find_first_of(".e") == std::string::npos ? ".0" : "");
    return text.starts_with('-') ? "(" + text + ")" : text;
  }
  std::vector<std::string> parts;
  for (const auto& operand : resolved.operands)
    parts.push_back(node_in_c(operand, variables, prefix));
  if (resolved.op == Operator::pick) {
    std::string text;
    for (std::size_t i = 1; i < parts.size(); ++i) {
      text += fmt::format("{0} == {1} || {0} == -{2} ? {3} : ", parts[0], i - 1, parts.size() - i,
                          parts[i]);
    }
    return "(" + text + "NAN)";
  }
  parts.resize(3);
  return fmt::format(fmt::runtime(c_forms.at(resolved.op)), parts[0], parts[1], parts[2], prefix);
}

}  // namespace tuner
