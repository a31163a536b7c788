#include "tuner/space/expression.hpp"

#include <fmt/core.h>

#include "tuner/core/error.hpp"
#include "tuner/space/syntax.hpp"

namespace tuner {
namespace {

std::string account(const ExpressionError& error, const std::string& origin,
                    const std::string& text) {
  constexpr std::size_t longest_quote = 200;
  return fmt::format("{}{}{} at position {} of \"{}{}\"", origin, origin.empty() ? "" : ": ",
                     error.what(), error.position + 1, text.substr(0, longest_quote),
                     text.size() > longest_quote ? "…" : "");
}

}  // namespace

Operand as_operand(const Value& value) {
  return std::visit([](const auto& held) { return Operand(held); }, value);
}

Value as_value(const Operand& operand) {
  return std::visit(
      []<typename Held>(const Held& held) {
        return Value(std::conditional_t<std::is_class_v<Held>, std::string, Held>(held));
      },
      operand);
}

Expression::Expression(std::string text, const std::vector<std::string>& variables,
                       const NamedValues& constants)
    : Expression(std::move(text), {.variables = variables, .constants = constants}) {}

Expression::Expression(std::string text, const Scope& scope)
    : text_(std::move(text)), origin_(scope.origin), refuses_overflow_(scope.refuses_overflow) {
  try {
    root_ =
        std::make_shared<SyntaxNode>(resolve(parse_expression(text_, scope.is_generated), scope));
    if (root_->op == Operator::list) evaluate_node(*root_, {});  // for its complaint
  } catch (const ExpressionError& error) {
    throw InputError(account(error, origin_, text_));
  }
  variables_ = variables_of(*root_);
}

Expression Expression::any_of(const std::vector<Expression>& all) {
  auto made = all.front();
  for (const auto& other : std::span(all).subspan(1)) {
    SyntaxNode either{.op = Operator::logical_or};
    either.add(*made.root_);
    either.add(*other.root_);
    made.root_ = std::make_shared<SyntaxNode>(std::move(either));
  }
  made.variables_ = variables_of(*made.root_);
  return made;
}

std::string Expression::in_c(const std::vector<std::string>& variables,
                             const std::string& prefix) const try {
  return node_in_c(*root_, variables, prefix);
} catch (const ExpressionError& error) {
  throw InputError(account(error, origin_, text_));
}

Operand Expression::evaluate(std::span<const Operand> variables) const {
  using Kind = ExpressionError::Kind;
  try {
    return evaluate_node(*root_, variables);
  } catch (const ExpressionError& error) {
    if (error.kind == Kind::mistake || (error.kind == Kind::overflow && refuses_overflow_))
      throw InputError(account(error, origin_, text_));
    throw ArithmeticError(account(error, origin_, text_));
  }
}

bool Expression::holds(std::span<const Operand> variables) const {
  if (const auto answer = holds_for_integers(*root_, variables)) return *answer;
  try {
    return is_true(evaluate(variables));
  } catch (const ArithmeticError&) {
    return false;
  }
}

std::vector<Value> list_values(const std::string& text, const Scope& scope) {
  try {
    const auto root = resolve(parse_expression(text), scope);
    if (root.op != Operator::list) return {as_value(evaluate_node(root, {}))};
    std::vector<Value> values;
    for (const auto& item : root.operands) values.push_back(as_value(evaluate_node(item, {})));
    return values;
  } catch (const ExpressionError& error) {
    throw InputError(account(error, scope.origin, text));
  }
}

}  // namespace tuner
