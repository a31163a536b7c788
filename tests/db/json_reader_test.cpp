#include "db/formats/json_reader.hpp"

#include <sstream>

#include "db/formats/json_view.hpp"
#include "tests/support/catch.hpp"

using namespace tuner;

namespace {

Json parse(const std::string& text) {
  std::istringstream in(text);
  Json root;
  db::read_json(in, root, [](const db::ListItem&) { return false; });
  return root;
}

}  // namespace

TEST_CASE("The reader gives the values that the JSON library gives") {
  const std::string text = GENERATE(
      R"({"b": 1, "a": [true, null, -0.0, 1e22, 0.1, 5e-324, 100.0], "a b": {}})",
      R"({"a": "\u00e9 é \"q\" \\ \n \u007f", "b": {"x": 1, "x": 2}, "c": -9223372036854775808})");
  CHECK(dump(parse(text)) == dump(Json::parse(text)));
  CHECK(dump(db::read_json(text)) == dump(Json::parse(text)));
}

TEST_CASE("A fault is named with its line, also far into a file") {
  const auto lines = "[" + std::string(100'000, '\n');
  const auto fault = GENERATE(table<std::string, std::string>({{"  x]", "column 3"},
                                                               {"1", "ends too early"},
                                                               {"\"\xE9\"]", "UTF-8"},
                                                               {"9e308]", "out of range"},
                                                               {std::string("1]\0x", 4), "NUL"}}));
  CHECK_THROWS_WITH(parse(lines + std::get<0>(fault)),
                    has("line 100001") && has(std::get<1>(fault)));
}

TEST_CASE("Comments, a byte-order mark, NaN and Infinity are read") {
  CHECK(dump(parse("\xEF\xBB\xBF[NaN, /* a */ -Infinity, // b\n 1]")) == "[null,null,1]");
}

TEST_CASE("A cut-off file gives its whole items, and what came before them") {
  std::istringstream in(R"({"z": 1, "kept": [2], "list": {"a": [3], "b": 4, "c": [5, )");
  Json root;
  std::string taken;
  try {
    db::read_json(in, root, [&](const db::ListItem& item) {
      if (item.list != "list") return false;
      CHECK(dump(item.head) == R"({"kept":[2],"z":1})");
      taken += item.key + dump(item.value);
      return true;
    });
    FAIL("no error");
  } catch (const db::SyntaxError& error) {
    CHECK(error.is_at_end);
    CHECK(error.last_key == "list");
  }
  CHECK(taken == "a[3]b4");
  CHECK(dump(root) == R"({"kept":[2],"list":{},"z":1})");
}

TEST_CASE("Items that are taken do not count towards the limit of an entry") {
  std::string text = R"({"list": [)";
  for (int i = 0; i < 70; ++i) text += '"' + std::string(1'000'000, 'x') + "\",";
  text += "0]}";
  std::istringstream in(text);
  Json root;
  db::read_json(in, root, [](const db::ListItem&) { return true; });
  CHECK(root.at("list").empty());
  CHECK_THROWS_WITH(parse(text), has("an entry of more than"));
}

TEST_CASE("A value of the wrong type is named by its key") {
  const auto json = parse(R"({"whole": 2.0, "half": 2.5, "list": []})");
  const db::JsonView view(json);
  CHECK(view.at("whole").integer() == 2);
  CHECK_THROWS_WITH(view.at("half").integer(), "half must be a whole number, not 2.5");
  CHECK_THROWS_WITH(view.at("list").text(), "list must be a string, not an array");
  CHECK_THROWS_WITH(view.at("list").at(0), "list is too short");
  CHECK_THROWS_WITH(view.at("other"), "it lacks other");
}

TEST_CASE("Stored values and samples are read exactly, and damaged ones are refused") {
  const std::string values = R"({"a":1,"b":1.0,"c":true,"d":"x"})";
  CHECK(dump(db::read_values(values)) == values);
  CHECK(dump(db::read_samples("[[0,0.1],[2.5,3]]")) == "[[0.0,0.1],[2.5,3.0]]");
  for (const char* text : {"", "1", "[1]", R"({"a":null})", R"({"a":{}})", R"({"a":1)"})
    CHECK_THROWS_AS(db::read_values(text), InputError);
  for (const char* text : {"", "1", "{}", "[1,2]", "[[1]]", R"([[1,"2"]])", "[[[1,2]]]"})
    CHECK_THROWS_AS(db::read_samples(text), InputError);
}

TEST_CASE("Deep nesting is refused") {
  CHECK_THROWS_WITH(parse(std::string(100'000, '[')), has("nested too deeply"));
}
