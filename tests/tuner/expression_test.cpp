#include "tuner/space/expression.hpp"

#include "tests/support/catch.hpp"
#include "tuner/core/error.hpp"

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

TEST_CASE("Numbers, bits, slices and names are written as in Python") {
  CHECK(value_of("0x1F + 0b11 + 0o7 + 1_000") == Operand(1041));
  CHECK(value_of("A ^ B & ~A | 8") == Operand(14));
  CHECK(value_of("round(A / B) + round(2.5) + log2(B) + sqrt(B)") == Operand(8.0));
  CHECK(value_of("sum([1, 2, 4, 8][1:]) + 100 * [1, 2, 4, 8][::-2][1] + len([1, 2][5:])") ==
        Operand(214));
  CHECK(value_of("-float('inf') < 1e308 < math.inf") == Operand(true));
  CHECK(holds("lambda p: p['A'] in {6, 7} and p[\"B\"] == 'fast'"));
  CHECK_THROWS_WITH(value_of("0b12"), has("malformed number"));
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
  CHECK_THROWS_WITH(holds("B + 1"), has("'fast' is used as a number at position 3 of \"B + 1\""));
}

TEST_CASE("A syntax error gives its position") {
  CHECK_THROWS_WITH(value_of("A\u00a0+ 1"), has("not ASCII") && has("at position 2"));
  CHECK_THROWS_WITH(value_of("A + C"), has("unknown name 'C' (known: A, B, limit) at position 5"));
  CHECK_THROWS_WITH(value_of("(A + B"), has("expected ')' at position 7"));
  CHECK_THROWS_WITH(value_of("A = B"), has("unexpected '=' at position 3"));
  CHECK_THROWS_WITH(value_of(""), has("expected a value"));
  CHECK_THROWS_WITH(value_of("99999999999999999999"), has("too large"));
  CHECK_THROWS_WITH(value_of(std::string(1000, '(')), has("too deeply nested"));
  CHECK_THROWS_AS(value_of("__import__('os')"), InputError);
}

TEST_CASE("Lists are made as in Python") {
  const auto values = [](const std::string& text) {
    return list_values(text, {.lists = {{"sizes", {4, 9}}}});
  };
  using Values = std::vector<Value>;
  CHECK(values("[1, 2,] + list(range(8, 2, -3))") == Values{1, 2, 8, 5});
  CHECK(values("[2**i for i in range(6) if i % 2]") == Values{2, 8, 32});
  CHECK(values("[i * j for i in (1, 2) for j in range(i, 3)]") == Values{1, 2, 4});
  CHECK(values("list(1 << i for i in sizes)") == Values{16, 512});
  CHECK(values("'a', True, 0.5") == Values{"a", true, 0.5});
  CHECK(values("[0] * 2 if sizes[-1] > 4 else []") == Values{0, 0});
  CHECK(values("max(sizes) + len(sizes) + sum(sizes) + math.ceil(0.1) + int(-1.9)") == Values{24});
  CHECK_THROWS_WITH(values("sizes[2]"), has("no such index at position 7"));
  CHECK_THROWS_WITH(values("sizes + 1"), has("a list stands where one value is needed"));
  CHECK_THROWS_WITH(values("[1 // 0]"), has("division by zero at position 4"));
}

TEST_CASE("Lists may hold variables") {
  CHECK(holds("A in [2, 6] and B not in ('slow',) and A not in range(6)"));
  CHECK(holds("(A, B) in [(6, 'slow'), (6, 'fast')]"));
  CHECK(value_of("max([A, B]) + [10, 20, 30][B - A]") == Operand(26));
  CHECK(value_of("all(x % 2 == 0 for x in [A, B]) and A & B | 1") == Operand(5));
  CHECK_THROWS_WITH(value_of("range(A)"), has("must be one constant value at position 7"));
}

TEST_CASE("What would take for ever is refused") {
  const Scope strict{.origin = "f.json: Values", .refuses_overflow = true};
  CHECK_THROWS_WITH(list_values("range(10**12)", strict), has("f.json: Values: a list may have"));
  CHECK_THROWS_WITH(list_values("[0] * 10**12", strict), has("a list may have"));
  CHECK_THROWS_WITH(list_values("[0 for a in range(9999) for b in range(9999) if 0]", strict),
                    has("too many steps"));
  CHECK_THROWS_WITH(Expression("1 < 9**9**9", strict), has("too large for 64 bits at position 6"));
  CHECK_THROWS_WITH(list_values(std::string(1000, '['), strict), has("too deeply nested"));
}

TEST_CASE("The short cut for integers agrees with the full evaluation") {
  const std::string text = GENERATE("A - B > 0 or A // B", "A * A * B % 7 <= min(A, B) + 1",
                                    "A and B % A != max(A - 3, 0)");
  const Expression expression(text, {"A", "B"}, {});
  for (const int a : {-7, 0, 1, 6, 50'000}) {
    for (const int b : {-2, 3, 6, 2'000'000'000}) {
      const std::vector<Operand> values{a, b};
      CHECK(expression.holds(values) == (as_real(expression.evaluate(values)) != 0));
    }
  }
}
