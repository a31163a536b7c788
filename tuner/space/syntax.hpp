// The tree between the expression parser and the evaluator.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tuner/value.hpp"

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
};

struct SyntaxNode {
  Operator op = Operator::literal;
  Value literal;
  std::size_t variable = 0;
  std::vector<SyntaxNode> operands;
};

SyntaxNode parse_expression(std::string_view text, const std::vector<std::string>& variables,
                            const NamedValues& constants);

}  // namespace tuner
