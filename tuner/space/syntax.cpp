#include "tuner/space/syntax.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <optional>

#include "tuner/error.hpp"
#include "tuner/text.hpp"

namespace tuner {
namespace {

// These bound the depth of the tree, and so the stack that parsing and evaluating it take.
constexpr int deepest_nesting = 64;
constexpr std::size_t longest_text = 4096;
constexpr int most_nodes = 20'000;

using Operators = std::initializer_list<std::pair<std::string_view, Operator>>;

bool is_name_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }

template <typename... Nodes>
SyntaxNode node(Operator op, Nodes... operands) {
  SyntaxNode made{.op = op};
  (made.operands.push_back(std::move(operands)), ...);
  return made;
}

int count_nodes(const SyntaxNode& tree) {
  int count = 1;
  for (const auto& operand : tree.operands) count += count_nodes(operand);
  return count;
}

// Recursive descent, a function per level of Python's precedence.
class Parser {
 public:
  Parser(std::string_view text, const std::vector<std::string>& variables,
         const NamedValues& constants)
      : text_(text), variables_(variables), constants_(constants) {}

  SyntaxNode whole() {
    if (text_.size() > longest_text) {
      throw InputError(fmt::format("an expression may have at most {} characters", longest_text));
    }
    auto root = conditional();
    if (peek() != '\0' || at_ < text_.size()) fail(fmt::format("unexpected '{}'", text_[at_]));
    return root;
  }

 private:
  using Level = SyntaxNode (Parser::*)();

  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(fmt::format("{} at position {} of \"{}\"", cause, at_ + 1, text_));
  }

  char peek() {
    while (at_ < text_.size() && std::isspace(static_cast<unsigned char>(text_[at_])) != 0) ++at_;
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  bool accept(std::string_view token) {
    peek();
    if (!text_.substr(at_).starts_with(token)) return false;
    const auto end = at_ + token.size();
    if (is_name_character(token[0]) && end < text_.size() && is_name_character(text_[end])) {
      return false;
    }
    at_ = end;
    return true;
  }

  std::optional<Operator> accept(Operators operators) {
    for (const auto& [token, op] : operators) {
      if (accept(token)) return op;
    }
    return std::nullopt;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(fmt::format("expected '{}'", token));
  }

  SyntaxNode nested(Level level) {
    if (++depth_ > deepest_nesting) fail("too deeply nested");
    auto inner = (this->*level)();
    --depth_;
    return inner;
  }

  SyntaxNode left_to_right(Operators operators, Level operand) {
    auto left = (this->*operand)();
    while (const auto op = accept(operators)) left = node(*op, std::move(left), (this->*operand)());
    return left;
  }

  SyntaxNode conditional() {
    auto value = disjunction();
    if (!accept("if")) return value;
    auto condition = disjunction();
    expect("else");
    return node(Operator::conditional, std::move(condition), std::move(value),
                nested(&Parser::conditional));
  }

  SyntaxNode disjunction() {
    return left_to_right({{"or", Operator::logical_or}, {"||", Operator::logical_or}},
                         &Parser::conjunction);
  }

  SyntaxNode conjunction() {
    return left_to_right({{"and", Operator::logical_and}, {"&&", Operator::logical_and}},
                         &Parser::negation);
  }

  SyntaxNode negation() {
    return accept("not") ? node(Operator::logical_not, nested(&Parser::negation)) : comparison();
  }

  // a < b < c is a < b and b < c.
  SyntaxNode comparison() {
    auto left = sum();
    std::optional<SyntaxNode> chain;
    while (const auto op = accept({{"==", Operator::equal},
                                   {"!=", Operator::not_equal},
                                   {"<=", Operator::less_equal},
                                   {">=", Operator::greater_equal},
                                   {"<", Operator::less},
                                   {">", Operator::greater}})) {
      auto right = sum();
      if (count_nodes(right) > most_nodes) fail("too deeply nested");
      auto link = node(*op, std::move(left), right);
      chain =
          chain ? node(Operator::logical_and, std::move(*chain), std::move(link)) : std::move(link);
      left = std::move(right);
    }
    return chain ? std::move(*chain) : std::move(left);
  }

  SyntaxNode sum() {
    return left_to_right({{"+", Operator::add}, {"-", Operator::subtract}}, &Parser::product);
  }

  SyntaxNode product() {
    return left_to_right({{"*", Operator::multiply},
                          {"//", Operator::floor_divide},
                          {"/", Operator::divide},
                          {"%", Operator::modulo}},
                         &Parser::signed_power);
  }

  SyntaxNode signed_power() {
    if (accept("-")) return node(Operator::negate, nested(&Parser::signed_power));
    if (accept("+")) return nested(&Parser::signed_power);
    auto base = atom();
    if (!accept("**")) return base;
    return node(Operator::power, std::move(base), nested(&Parser::signed_power));
  }

  SyntaxNode atom() {
    if (accept("(")) {
      auto inner = nested(&Parser::conditional);
      expect(")");
      return inner;
    }
    const char first = peek();
    if (first == '"' || first == '\'') return string(first);
    if (is_digit(first) || first == '.') return number();
    if (is_name_character(first)) return name();
    fail("expected a value");
  }

  SyntaxNode string(char quote) {
    const auto end = text_.find(quote, at_ + 1);
    if (end == std::string_view::npos) fail("unclosed string");
    const auto content = text_.substr(at_ + 1, end - at_ - 1);
    at_ = end + 1;
    return {.literal = std::string(content)};
  }

  SyntaxNode number() {
    const auto rest = text_.substr(at_);
    double real = 0;
    const auto [end, error] = std::from_chars(rest.begin(), rest.end(), real);
    if (error != std::errc()) fail("malformed number");
    const std::string_view digits(rest.begin(), end);
    const auto whole = parse_number<std::int64_t>(digits);
    if (!whole && std::ranges::all_of(digits, is_digit)) fail("integer too large");
    at_ += digits.size();
    return {.literal = whole ? Value(*whole) : Value(real)};
  }

  SyntaxNode name() {
    const auto start = at_;
    while (at_ < text_.size() && is_name_character(text_[at_])) ++at_;
    const auto word = text_.substr(start, at_ - start);
    if (const auto found = std::ranges::find(variables_, word); found != variables_.end()) {
      return {.op = Operator::variable,
              .variable = static_cast<std::size_t>(found - variables_.begin())};
    }
    if (const auto found = constants_.find(word); found != constants_.end()) {
      return {.literal = found->second};
    }
    if (word == "True" || word == "False") return {.literal = word == "True"};
    if (word == "min") return call(Operator::minimum);
    if (word == "max") return call(Operator::maximum);
    if (word == "abs") return call(Operator::absolute);
    at_ = start;
    auto known = variables_;
    for (const auto& constant : constants_) known.push_back(constant.first);
    fail(fmt::format("unknown name '{}' (known: {})", word, join(known)));
  }

  SyntaxNode call(Operator function) {
    expect("(");
    auto result = nested(&Parser::conditional);
    if (function == Operator::absolute) {
      result = node(function, std::move(result));
    } else {
      expect(",");
      do {
        result = node(function, std::move(result), nested(&Parser::conditional));
      } while (accept(","));
    }
    expect(")");
    return result;
  }

  std::string_view text_;
  const std::vector<std::string>& variables_;
  const NamedValues& constants_;
  std::size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

SyntaxNode parse_expression(std::string_view text, const std::vector<std::string>& variables,
                            const NamedValues& constants) {
  return Parser(text, variables, constants).whole();
}

}  // namespace tuner
