// An expression's tree. It is parsed, then resolved, then evaluated many times. Resolving works out
// all names, calls and lists, so evaluating meets only single values and allocates nothing.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/space/expression.hpp"

namespace tuner {

enum class Operator {
  literal,
  variable,
  negate,
  add,
  subtract,
  multiply,
  divide,
  floor_divide,
  modulo,
  power,
  shift_left,
  shift_right,
  bit_and,
  bit_or,
  bit_xor,
  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
  logical_not,
  logical_and,
  logical_or,
  conditional,  // operands: condition, then, else
  minimum,
  maximum,
  absolute,
  truncate,
  floor,
  ceiling,
  round,
  log2,
  pick,  // operands: an index, then the items

  // Resolving removes these. The first three have a name for their literal.
  name,
  call,
  loop,           // "for name in operand", a clause of a comprehension
  comprehension,  // operands: the item, then loops and conditions
  subscript,
  slice,  // operands: the list, the start, the end and the step
  is_in,
  is_not_in,
  list,  // stays only as the root
};

struct SyntaxNode {
  Operator op = Operator::literal;
  Value literal;
  std::size_t variable = 0;
  std::size_t position = 0;  // in the text
  std::size_t size = 1;      // the nodes of this tree
  std::vector<SyntaxNode> operands;

  void add(SyntaxNode operand) {
    size += operand.size;
    operands.push_back(std::move(operand));
  }
};

// Bounds the depth of a tree, and so the stack that it takes.
inline constexpr std::size_t most_nodes = 20'000;

// All three throw ExpressionError.
SyntaxNode parse_expression(std::string_view text, bool is_of_any_length = false);
SyntaxNode resolve(const SyntaxNode& parsed, const Scope& scope);
Operand evaluate_node(const SyntaxNode& resolved, std::span<const Operand> variables);

// See Expression::in_c. Throws ExpressionError.
std::string node_in_c(const SyntaxNode& resolved, const std::vector<std::string>& variables,
                      const std::string& prefix);

// A short cut, which often has no answer.
std::optional<bool> holds_for_integers(const SyntaxNode& resolved,
                                       std::span<const Operand> variables);

bool is_true(const Operand& operand);

// The indices of those that it reads, ascending.
std::vector<std::size_t> variables_of(const SyntaxNode& resolved);

struct ExpressionError : std::runtime_error {
  enum class Kind { mistake, undefined, overflow };

  explicit ExpressionError(const std::string& cause, std::size_t at = 0, Kind of = Kind::mistake)
      : std::runtime_error(cause), position(at), kind(of) {}

  std::size_t position;
  Kind kind;
};

}  // namespace tuner
