#include "db/formats/tape.hpp"

#include <sstream>

#include "tests/support/catch.hpp"
#include "tuner/core/json.hpp"

using namespace tuner;

namespace {

void parse(db::Tape& tape, const std::string& text) {
  std::istringstream in(text);
  tape.parse(in, [](db::Item, db::Item) { return false; });
}

}  // namespace

TEST_CASE("A tape writes what the JSON library writes") {
  const std::string text = GENERATE(
      R"({"b": 1, "a": [true, null, -0.0, 1e22, 0.1, 5e-324, 100.0], "a b": {}})",
      R"({"a": "\u00e9 é \"q\" \\ \n \u007f", "b": {"x": 1, "x": 2}, "c": -9223372036854775808})");
  db::Tape tape;
  parse(tape, text);
  CHECK(tape.root().dump() == dump(Json::parse(text)));
  CHECK(tape.root().json() == Json::parse(text));
}

TEST_CASE("A fault is named with its line, also far into a file") {
  const auto lines = "[" + std::string(100'000, '\n');
  db::Tape tape;
  const auto fault = GENERATE(table<std::string, std::string>({{"  x]", "column 3"},
                                                               {"1", "ends too early"},
                                                               {"\"\xE9\"]", "UTF-8"},
                                                               {"9e308]", "out of range"},
                                                               {std::string("1]\0x", 4), "NUL"}}));
  CHECK_THROWS_WITH(parse(tape, lines + std::get<0>(fault)),
                    has("line 100001") && has(std::get<1>(fault)));
}

TEST_CASE("A tape refuses deep nesting") {
  db::Tape tape;
  CHECK_THROWS_WITH(parse(tape, std::string(100'000, '[')), has("nested too deeply"));
}
