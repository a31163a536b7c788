#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>

#include "tuner/core/text.hpp"
#include "tuner/space/syntax.hpp"

namespace tuner {
namespace {

using Node = SyntaxNode;
using Nodes = std::vector<Node>;

// A fraction of a second, and of the memory.
constexpr std::size_t most_operations = 2'000'000;

const std::map<std::string, Operator> unary_functions{
    {"abs", Operator::absolute}, {"int", Operator::truncate}, {"floor", Operator::floor},
    {"ceil", Operator::ceiling}, {"round", Operator::round},  {"log2", Operator::log2}};

const NamedValues named_constants{{"true", true},
                                  {"false", false},
                                  {"inf", HUGE_VAL},
                                  {"infinity", HUGE_VAL},
                                  {"nan", std::nan("")}};

[[noreturn]] void fail(const Node& at, const std::string& cause) {
  throw ExpressionError(cause, at.position);
}

bool is_list(const Node& node) { return node.op == Operator::list; }
bool is_constant(const Node& node) { return node.op == Operator::literal; }

Node literal(const Node& at, Value value) {
  return {.literal = std::move(value), .position = at.position};
}

Node empty_list(const Node& at) { return {.op = Operator::list, .position = at.position}; }

// As p['WG'] does in Kernel Tuner, whatever p is called.
bool names_a_value(const Node& subscript) {
  const auto& index = subscript.operands[1];
  return subscript.operands[0].op == Operator::name && is_constant(index) &&
         std::holds_alternative<std::string>(index.literal);
}

Nodes items_of(Node node) {
  if (!is_list(node)) fail(node, "expected a list");
  return std::move(node.operands);
}

class Resolver {
 public:
  explicit Resolver(const Scope& scope) : scope_(scope) {}

  Node operator()(const Node& node) {
    spend(node, 1);
    switch (node.op) {
      case Operator::literal:
        return node;
      case Operator::name:
        return look_up(node);
      case Operator::comprehension: {
        auto list = empty_list(node);
        expand(node, 1, list);
        return list;
      }
      case Operator::subscript:
        if (names_a_value(node)) return look_up(node.operands[1]);
        return operate(node, {(*this)(node.operands[0]), (*this)(node.operands[1])});
      case Operator::conditional:
      case Operator::logical_and:
      case Operator::logical_or:
        return choose(node);
      default:
        Nodes operands;
        for (const auto& operand : node.operands) operands.push_back((*this)(operand));
        return node.op == Operator::call ? call(node, std::move(operands))
                                         : operate(node, std::move(operands));
    }
  }

 private:
  void spend(const Node& at, std::size_t steps) {
    steps_ += steps;
    if (steps_ > most_operations && !scope_.is_generated)
      fail(at, "this takes too many steps to work out");
  }

  Node copy(const Node& at, const Node& original) {
    spend(at, original.size);
    auto made = original;
    made.position = at.position;
    return made;
  }

  void append(Node& list, Node item) {
    spend(list, 1);
    if (list.operands.size() == longest_list)
      fail(list, fmt::format("a list may have at most {} values", longest_list));
    list.add(std::move(item));
  }

  // Of single values. It is worked out now if all are constant.
  Node apply(const Node& at, Operator op, Nodes operands) {
    Node made{.op = op, .position = at.position};
    for (auto& operand : operands) {
      if (is_list(operand)) fail(operand, "a list stands where one value is needed");
      made.add(std::move(operand));
    }
    if (made.size > most_nodes && !scope_.is_generated)
      fail(at, "this is too long once its lists are written out");
    if (!std::ranges::all_of(made.operands, is_constant)) return made;
    try {
      return literal(at, as_value(evaluate_node(made, {})));
    } catch (const ExpressionError& error) {
      if (error.kind == ExpressionError::Kind::overflow && scope_.refuses_overflow) throw;
      return made;  // its branch may never be taken
    }
  }

  Node apply(const Node& at, Operator op, Node a, Node b) {
    Nodes both;
    both.push_back(std::move(a));
    both.push_back(std::move(b));
    return apply(at, op, std::move(both));
  }

  Node fold(const Node& at, Operator op, Node result, Nodes items) {
    for (auto& item : items) result = apply(at, op, std::move(result), std::move(item));
    return result;
  }

  Node truth(const Node& at, Node value) {
    return apply(at, Operator::logical_not, {apply(at, Operator::logical_not, {std::move(value)})});
  }

  Value constant(const Node& node) const {
    if (is_list(node) || !variables_of(node).empty()) fail(node, "this must be one constant value");
    return as_value(evaluate_node(node, {}));
  }

  std::int64_t whole(const Node& node) const {
    const auto value = constant(node);
    if (!std::holds_alternative<std::int64_t>(value)) fail(node, "this must be an integer");
    return std::get<std::int64_t>(value);
  }

  Node look_up(const Node& at) {
    const auto& name = std::get<std::string>(at.literal);
    for (const auto& [bound, value] : bindings_) {
      if (bound == name) return copy(at, value);
    }
    const auto& variables = scope_.variables;
    if (const auto found = std::ranges::find(variables, name); found != variables.end()) {
      return {.op = Operator::variable,
              .variable = static_cast<std::size_t>(found - variables.begin()),
              .position = at.position};
    }
    if (scope_.constants.contains(name)) return literal(at, scope_.constants.at(name));
    if (scope_.lists.contains(name)) {
      auto list = empty_list(at);
      for (const auto& value : scope_.lists.at(name)) append(list, literal(at, value));
      return list;
    }
    if (named_constants.contains(lower_case(name)))
      return literal(at, named_constants.at(lower_case(name)));
    auto known = variables;
    for (const auto& entry : scope_.constants) known.push_back(entry.first);
    for (const auto& entry : scope_.lists) known.push_back(entry.first);
    if (std::ranges::count(known, lower_case(name), lower_case) == 1) {
      auto respelt = at;
      respelt.literal = *std::ranges::find(known, lower_case(name), lower_case);
      return look_up(respelt);
    }
    fail(at, fmt::format("unknown name '{}'{}", name,
                         known.empty() ? "" : " (known: " + join(known) + ")"));
  }

  void expand(const Node& comprehension, std::size_t clause, Node& list) {
    const auto& parts = comprehension.operands;
    if (clause == parts.size()) return append(list, (*this)(parts.front()));
    const auto& part = parts[clause];
    if (part.op != Operator::loop) {
      if (is_true(as_operand(constant((*this)(part))))) expand(comprehension, clause + 1, list);
      return;
    }
    for (auto& item : items_of((*this)(part.operands.front()))) {
      bindings_.emplace_front(std::get<std::string>(part.literal), std::move(item));
      expand(comprehension, clause + 1, list);
      bindings_.pop_front();
    }
  }

  Node choose(const Node& node) {
    const auto& parts = node.operands;
    auto first = (*this)(parts[0]);
    if (is_constant(first)) {
      const bool holds = is_true(as_operand(first.literal));
      if (node.op == Operator::conditional) return (*this)(parts[holds ? 1 : 2]);
      return holds == (node.op == Operator::logical_and) ? (*this)(parts[1]) : first;
    }
    Nodes operands;
    operands.push_back(std::move(first));
    for (std::size_t i = 1; i < parts.size(); ++i) operands.push_back((*this)(parts[i]));
    return apply(node, node.op, std::move(operands));
  }

  Node equal(const Node& at, const Node& a, const Node& b) {
    if (!is_list(a) && !is_list(b)) return apply(at, Operator::equal, copy(a, a), copy(b, b));
    if (a.op != b.op || a.operands.size() != b.operands.size()) return literal(at, false);
    Nodes pairs;
    for (std::size_t i = 0; i < a.operands.size(); ++i)
      pairs.push_back(equal(at, a.operands[i], b.operands[i]));
    return fold(at, Operator::logical_and, literal(at, true), std::move(pairs));
  }

  Node subscript(const Node& at, Nodes items, Node index) {
    if (!is_constant(index)) {
      items.insert(items.begin(), std::move(index));
      return apply(at, Operator::pick, std::move(items));
    }
    const auto place = whole(index) + (whole(index) < 0 ? std::ssize(items) : 0);
    if (place < 0 || place >= std::ssize(items)) fail(index, "the list has no such index");
    return std::move(items[static_cast<std::size_t>(place)]);
  }

  Node slice(const Node& at, Nodes operands) {
    auto items = items_of(std::move(operands[0]));
    const auto count = std::ssize(items);
    const auto step =
        is_list(operands[3]) ? 1 : std::clamp(whole(operands[3]), -count - 1, count + 1);
    if (step == 0) fail(operands[3], "the step of a slice cannot be 0");
    const std::int64_t least = step > 0 ? 0 : -1;
    const auto bound = [&](const Node& given, bool is_low) {
      if (is_list(given)) return is_low ? least : least + count;
      return std::clamp(whole(given) + (whole(given) < 0 ? count : 0), least, least + count);
    };
    auto list = empty_list(at);
    const auto end = bound(operands[2], step < 0);
    for (auto i = bound(operands[1], step > 0); step > 0 ? i < end : i > end; i += step)
      append(list, std::move(items[static_cast<std::size_t>(i)]));
    return list;
  }

  Node operate(const Node& at, Nodes operands) {
    if (at.op == Operator::slice) return slice(at, std::move(operands));
    auto list = empty_list(at);
    if (at.op == Operator::list) {
      for (auto& item : operands) append(list, std::move(item));
      return list;
    }
    auto& first = operands.front();
    auto& last = operands.back();
    if (at.op == Operator::subscript)
      return subscript(at, items_of(std::move(first)), std::move(last));
    if (at.op == Operator::is_in || at.op == Operator::is_not_in) {
      Nodes matches;
      for (const auto& item : items_of(std::move(last))) matches.push_back(equal(at, first, item));
      auto found = fold(at, Operator::logical_or, literal(at, false), std::move(matches));
      return at.op == Operator::is_in ? found : apply(at, Operator::logical_not, {found});
    }
    return is_list(first) || is_list(last) ? operate_on_lists(at, std::move(operands))
                                           : apply(at, at.op, std::move(operands));
  }

  Node operate_on_lists(const Node& at, Nodes operands) {
    auto& first = operands.front();
    auto& last = operands.back();
    auto list = empty_list(at);
    if (at.op == Operator::add && is_list(first) && is_list(last)) {
      for (auto& part : operands) {
        for (auto& item : part.operands) append(list, std::move(item));
      }
    } else if (at.op == Operator::multiply) {
      if (!is_list(first)) std::swap(first, last);
      for (auto times = whole(last); times > 0 && first.size > 1; --times) {
        for (const auto& item : first.operands) append(list, copy(item, item));
      }
    } else if (at.op == Operator::equal && is_list(first) == is_list(last)) {
      return equal(at, first, last);
    } else if (at.op == Operator::not_equal && is_list(first) == is_list(last)) {
      return apply(at, Operator::logical_not, {equal(at, first, last)});
    } else {
      return apply(at, at.op, std::move(operands));
    }
    return list;
  }

  Node range(const Node& at, const Nodes& bounds) {
    const auto end = whole(bounds[bounds.size() == 1 ? 0 : 1]);
    const auto step = bounds.size() == 3 ? whole(bounds[2]) : 1;
    if (step == 0) fail(bounds[2], "the step of a range cannot be 0");
    auto list = empty_list(at);
    for (auto value = bounds.size() == 1 ? 0 : whole(bounds[0]);
         step > 0 ? value < end : value > end;) {
      append(list, literal(at, value));
      if (__builtin_add_overflow(value, step, &value)) break;
    }
    return list;
  }

  Node extreme(const Node& at, Operator op, Nodes items) {
    if (items.size() == 1) items = items_of(std::move(items.front()));
    if (items.empty()) fail(at, "there is no value to choose from");
    auto first = items.front();
    return fold(at, op, std::move(first), std::move(items));
  }

  Node real(const Node& at, const Node& argument) {
    const auto* text =
        is_constant(argument) ? std::get_if<std::string>(&argument.literal) : nullptr;
    if (text == nullptr) return apply(at, Operator::multiply, argument, literal(at, 1.0));
    char* end = nullptr;
    const double value = std::strtod(text->c_str(), &end);
    if (text->empty() || *end != '\0') fail(argument, "'" + *text + "' is no number");
    return literal(at, value);
  }

  std::optional<Node> call_with_one(const Node& at, const std::string& name, const Node& argument) {
    if (unary_functions.contains(name)) return apply(at, unary_functions.at(name), {argument});
    if (name == "float") return real(at, argument);
    if (name == "sqrt") return apply(at, Operator::power, argument, literal(at, 0.5));
    if (name == "bool") return truth(at, argument);
    if (name == "len") return literal(at, std::ssize(items_of(argument)));
    if (name == "sum") return fold(at, Operator::add, literal(at, 0), items_of(argument));
    if (name == "all")
      return truth(at, fold(at, Operator::logical_and, literal(at, true), items_of(argument)));
    if (name == "any")
      return truth(at, fold(at, Operator::logical_or, literal(at, false), items_of(argument)));
    if (name == "list" || name == "tuple") return operate(empty_list(at), items_of(argument));
    return std::nullopt;
  }

  Node call(const Node& at, Nodes arguments) {
    const auto& name = std::get<std::string>(at.literal);
    const auto count = arguments.size();
    if (name == "min") return extreme(at, Operator::minimum, std::move(arguments));
    if (name == "max") return extreme(at, Operator::maximum, std::move(arguments));
    if (name == "range" && count >= 1 && count <= 3) return range(at, arguments);
    if (name == "pow" && count == 2) return apply(at, Operator::power, std::move(arguments));
    if (count == 1) {
      if (auto result = call_with_one(at, name, arguments[0])) return *result;
    }
    fail(at,
         fmt::format(
             "there is no function '{}' of {} (known: abs, all, any, bool, ceil, "
             "float, floor, int, len, list, log2, max, min, pow, range, round, sqrt, sum, tuple)",
             name, counted(static_cast<std::int64_t>(count), "argument")));
  }

  const Scope& scope_;
  std::deque<std::pair<std::string, Node>> bindings_;  // the innermost first
  std::size_t steps_ = 0;
};

}  // namespace

SyntaxNode resolve(const SyntaxNode& parsed, const Scope& scope) { return Resolver(scope)(parsed); }

}  // namespace tuner
