#include "tuner/space/expression.hpp"

#include "tests/support/catch.hpp"
#include "tuner/error.hpp"

using namespace tuner;

namespace {

Operand value_of(const std::string& text) {
  return Expression(text, {"A", "B"}, {{"limit", 10}}).evaluate(std::vector<Operand>{6, 4});
}

bool holds(const std::string& text) {
  return Expression(text, {"A", "B"}, {}).holds(std::vector<Operand>{6, "fast"});
}

}  // namespace

TEST_CASE("Arithmetic has Python's meaning") {
  CHECK(value_of("A + B * 2") == Operand(14));
  CHECK(value_of("A / B") == Operand(1.5));
  CHECK(value_of("-A // B") == Operand(-2));
  CHECK(value_of("-A % B") == Operand(2));
  CHECK(value_of("A % -B") == Operand(-2));
  CHECK(value_of("A % (A / B)") == Operand(0.0));
  CHECK(value_of("-7.5 // 2") == Operand(-4.0));
  CHECK(value_of("-2 ** 2") == Operand(-4));
  CHECK(value_of("2 ** 3 ** 2") == Operand(512));
  CHECK(value_of("2 ** -1") == Operand(0.5));
  CHECK(value_of("True + True") == Operand(2));
  CHECK(value_of("max(A, B, limit) - min(A, B) + abs(-1)") == Operand(7));
  CHECK(value_of("A if B > A else B if limit else 0") == Operand(4));
  CHECK(value_of("0 or A and B") == Operand(4));
}

TEST_CASE("Comparisons chain, and strings compare") {
  CHECK(holds("1 < A <= 6 != 7"));
  CHECK_FALSE(holds("7 > A > 6"));
  CHECK(holds("B == 'fast' and not B == 6"));
  CHECK(holds("A == 6.0"));
}

TEST_CASE("A constraint whose arithmetic fails does not hold") {
  CHECK_FALSE(holds("A % 0 == 0"));
  CHECK_FALSE(holds("A ** 1000000000 > 0"));
  CHECK(holds("A == 6 or 1 / 0"));
  CHECK_THROWS_WITH(holds("B + 1"), has("'fast' is used as a number in \"B + 1\""));
}

TEST_CASE("A syntax error gives its position") {
  CHECK_THROWS_WITH(value_of("A + C"), has("unknown name 'C' (known: A, B, limit) at position 5"));
  CHECK_THROWS_WITH(value_of("(A + B"), has("expected ')' at position 7"));
  CHECK_THROWS_WITH(value_of("A = B"), has("unexpected '=' at position 3"));
  CHECK_THROWS_WITH(value_of(""), has("expected a value"));
  CHECK_THROWS_WITH(value_of("99999999999999999999"), has("too large"));
  CHECK_THROWS_WITH(value_of(std::string(1000, '(')), has("too deeply nested"));
  CHECK_THROWS_AS(value_of("__import__('os')"), InputError);
}
