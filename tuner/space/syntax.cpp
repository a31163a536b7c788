#include "tuner/space/syntax.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <optional>
#include <regex>
#include <utility>

#include "tuner/core/text.hpp"

namespace tuner {
namespace {

// These bound the depth of the tree, and so the stack that parsing and evaluating it take.
constexpr int deepest_nesting = 64;
constexpr std::size_t longest_text = 4096;

using Operators = std::initializer_list<std::pair<std::string_view, Operator>>;

bool is_name_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }

template <typename... Nodes>
SyntaxNode node(Operator op, std::size_t position, Nodes... operands) {
  SyntaxNode made{.op = op, .position = position};
  (made.add(std::move(operands)), ...);
  return made;
}

// Recursive descent, a function per level of Python's precedence.
class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  SyntaxNode whole(bool is_of_any_length) {
    if (text_.size() > longest_text && !is_of_any_length) {
      at_ = longest_text;
      fail(fmt::format("an expression may have at most {} characters; this one goes on", at_));
    }
    if (accept("lambda"))
      word(Operator::name), expect(":");  // its argument is subscripted by names
    auto root = sequence("");
    if (peek() != '\0' || at_ < text_.size()) fail(fmt::format("unexpected '{}'", text_[at_]));
    return root;
  }

 private:
  using Level = SyntaxNode (Parser::*)();

  [[noreturn]] void fail(const std::string& cause) const {
    const bool is_foreign = at_ < text_.size() && isascii(text_[at_]) == 0;
    throw ExpressionError(
        is_foreign ? "a character that is not ASCII, such as a word processor's space or quote,"
                   : cause,
        at_);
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
    if ((token == "&" || token == "|") && text_.substr(end).starts_with(token)) return false;
    token_at_ = std::exchange(at_, end);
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
    while (const auto op = accept(operators)) {
      left = node(*op, token_at_, std::move(left));
      left.add((this->*operand)());
    }
    return left;
  }

  bool is_at(std::string_view closer) { return peek() == (closer.empty() ? '\0' : closer[0]); }

  // Items up to `closer`, as a list or a comprehension; also whether a comma follows the first.
  std::pair<SyntaxNode, bool> items(std::string_view closer) {
    auto list = node(Operator::list, token_at_);
    bool has_comma = false;
    while (!is_at(closer)) {
      list.add(nested(&Parser::conditional));
      if (!has_comma && accept("for")) {
        list = comprehension(std::move(list));
        break;
      }
      if (!accept(",")) break;
      has_comma = true;
    }
    if (!closer.empty()) expect(closer);
    return {std::move(list), has_comma};
  }

  // Without square brackets, one item is no list.
  SyntaxNode sequence(std::string_view closer) {
    if (closer.empty() && is_at(closer)) fail("expected a value");
    auto [list, has_comma] = items(closer);
    const bool is_single = list.op == Operator::list && list.operands.size() == 1 && !has_comma;
    return std::move(is_single ? list.operands.front() : list);
  }

  SyntaxNode comprehension(SyntaxNode made) {
    made.op = Operator::comprehension;
    do {
      auto loop = word(Operator::loop);
      expect("in");
      loop.add(nested(&Parser::disjunction));
      made.add(std::move(loop));
      while (accept("if")) made.add(nested(&Parser::disjunction));
    } while (accept("for"));
    return made;
  }

  SyntaxNode conditional() {
    auto value = disjunction();
    if (!accept("if")) return value;
    const auto position = token_at_;
    auto condition = disjunction();
    expect("else");
    return node(Operator::conditional, position, std::move(condition), std::move(value),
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
    if (!accept("not")) return comparison();
    return prefixed(Operator::logical_not, &Parser::negation);
  }

  SyntaxNode prefixed(Operator op, Level operand) {
    auto made = node(op, token_at_);
    made.add(nested(operand));
    return made;
  }

  // a < b < c is a < b and b < c.
  SyntaxNode comparison() {
    auto left = bits();
    std::optional<SyntaxNode> chain;
    while (const auto op = accept({{"==", Operator::equal},
                                   {"!=", Operator::not_equal},
                                   {"<=", Operator::less_equal},
                                   {">=", Operator::greater_equal},
                                   {"<", Operator::less},
                                   {">", Operator::greater},
                                   {"in", Operator::is_in},
                                   {"not", Operator::is_not_in}})) {
      const auto position = token_at_;
      if (op == Operator::is_not_in) expect("in");
      auto right = bits();
      if (right.size > most_nodes) fail("too deeply nested");
      auto link = node(*op, position, std::move(left), right);
      chain = chain ? node(Operator::logical_and, position, std::move(*chain), std::move(link))
                    : std::move(link);
      left = std::move(right);
    }
    return chain ? std::move(*chain) : std::move(left);
  }

  SyntaxNode bits() { return left_to_right({{"|", Operator::bit_or}}, &Parser::flipped); }
  SyntaxNode flipped() { return left_to_right({{"^", Operator::bit_xor}}, &Parser::masked); }
  SyntaxNode masked() { return left_to_right({{"&", Operator::bit_and}}, &Parser::shifted); }

  SyntaxNode shifted() {
    return left_to_right({{"<<", Operator::shift_left}, {">>", Operator::shift_right}},
                         &Parser::sum);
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
    if (accept("-")) return prefixed(Operator::negate, &Parser::signed_power);
    if (accept("+")) return nested(&Parser::signed_power);
    if (accept("~")) {
      auto flip = prefixed(Operator::bit_xor, &Parser::signed_power);
      flip.add({.literal = std::int64_t{-1}});
      return flip;
    }
    auto base = atom();
    while (accept("[")) base = subscript(std::move(base));
    if (!accept("**")) return base;
    base = node(Operator::power, token_at_, std::move(base));
    base.add(nested(&Parser::signed_power));
    return base;
  }

  // A slice's absent bound is an empty list.
  SyntaxNode subscript(SyntaxNode base) {
    auto made = node(Operator::subscript, token_at_, std::move(base));
    const auto bound = [&] {
      return is_at(":") || is_at("]") ? node(Operator::list, at_) : nested(&Parser::conditional);
    };
    made.add(is_at(":") ? bound() : nested(&Parser::conditional));
    if (accept(":")) {
      made.op = Operator::slice;
      made.add(bound());
      made.add(accept(":") ? bound() : node(Operator::list, at_));
    }
    expect("]");
    return made;
  }

  SyntaxNode atom() {
    if (accept("(")) return sequence(")");
    if (accept("[")) return items("]").first;
    if (accept("{")) return items("}").first;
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
    return {.literal = std::string(content), .position = std::exchange(at_, end + 1)};
  }

  SyntaxNode number() {
    static const std::regex form(
        R"(0[xXoObB][\da-fA-F_]+|(\d[\d_]*\.?[\d_]*|\.\d[\d_]*)([eE][-+]?\d+)?)");
    std::cmatch match;
    if (!std::regex_search(text_.begin() + at_, text_.end(), match, form,
                           std::regex_constants::match_continuous))
      fail("malformed number");
    auto digits = lower_case(match.str());
    std::erase(digits, '_');
    Value value;
    if (match[1].matched && !std::ranges::all_of(digits, is_digit)) {
      const auto real = parse_number<double>(digits);
      if (!real) fail("malformed number");
      value = *real;
    } else {
      value = integer(digits);
    }
    return {.literal = value,
            .position = std::exchange(at_, at_ + static_cast<std::size_t>(match.length()))};
  }

  [[nodiscard]] std::int64_t integer(std::string_view digits) const {
    int base = 10;
    for (const auto& [prefix, its_base] : {std::pair("0x", 16), {"0o", 8}, {"0b", 2}}) {
      if (digits.starts_with(prefix)) base = its_base;
    }
    digits.remove_prefix(base == 10 ? 0 : 2);
    std::int64_t whole = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), whole, base);
    if (error == std::errc::result_out_of_range) fail("integer too large");
    if (error != std::errc() || end != digits.end()) fail("malformed number");
    return whole;
  }

  SyntaxNode word(Operator op) {
    if (!is_name_character(peek())) fail("expected a name");
    const auto start = at_;
    while (at_ < text_.size() && is_name_character(text_[at_])) ++at_;
    return {.op = op, .literal = std::string(text_.substr(start, at_ - start)), .position = start};
  }

  SyntaxNode name() {
    if (text_.substr(at_).starts_with("math.")) expect("math"), expect(".");
    auto named = word(Operator::name);
    if (!accept("(")) return named;
    named.op = Operator::call;
    auto arguments = items(")").first;
    if (arguments.op == Operator::comprehension) {
      named.add(std::move(arguments));
    } else {
      for (auto& argument : arguments.operands) named.add(std::move(argument));
    }
    return named;
  }

  std::string_view text_;
  std::size_t at_ = 0;
  std::size_t token_at_ = 0;  // of the last that was accepted
  int depth_ = 0;
};

}  // namespace

SyntaxNode parse_expression(std::string_view text, bool is_of_any_length) {
  return Parser(text).whole(is_of_any_length);
}

}  // namespace tuner
