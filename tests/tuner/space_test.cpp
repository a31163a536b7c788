#include "tests/support/catch.hpp"
#include "tuner/space/space_file.hpp"

using namespace tuner;

namespace {

constexpr const char* two_variants = R"({
  // a comment
  "parameters": {"TILE": [32, 8, 16], "THREADS": [1, 2, 4, 8, 16], "LOADERS": [1, 2, 4, 8, 16]},
  "constraints": ["TILE % (THREADS * 2) == 0", "THREADS <= limit"],
  "variants": {
    "tied": {"parameters": {"MODE": "tied"}, "constraints": ["LOADERS == THREADS"]},
    "free": {"parameters": {"MODE": ["free", "tied"], "TILE": [8]}}
  }
})";

ConstrainedSpace make(const char* text) { return {parse_space(text, "test.json"), {{"limit", 8}}}; }

PointSet brute_force(const Space& space) {
  PointSet valid;
  for (std::uint32_t i = 0; i < 3 * 5 * 5 * 2; ++i) {
    const Point point{i % 3, i / 3 % 5, i / 15 % 5, i / 75};
    const auto set = space.configuration(point);
    const auto [tile, threads] = std::pair(integer(set, "TILE"), integer(set, "THREADS"));
    const bool is_tied = set.at("MODE") == Value("tied") && integer(set, "LOADERS") == threads;
    if (tile % (threads * 2) == 0 && threads <= 8 && (is_tied || tile == 8)) valid.insert(point);
  }
  return valid;
}

}  // namespace

TEST_CASE("Listing, counting and sampling agree with brute force") {
  const auto space = make(two_variants);
  const auto valid = brute_force(space);
  const auto listed = space.list(1000).value();
  CHECK(listed.size() == valid.size());
  CHECK(PointSet(listed.begin(), listed.end()) == valid);
  CHECK(space.sizes().distinct.count == static_cast<double>(valid.size()));
  CHECK(space.sizes().variants.at(0).count == 11);
  CHECK_FALSE(space.list(5));

  Random random(1);
  PointSet sampled;
  for (int i = 0; i < 3000; ++i) sampled.insert(space.sample(random).value());
  CHECK(sampled == valid);
}

TEST_CASE("Neighbours are valid, and include every single change") {
  const auto space = make(two_variants);
  const auto valid = brute_force(space);
  for (const auto& point : valid) {
    const auto listed = space.neighbours(point);
    const PointSet neighbours(listed.begin(), listed.end());
    for (const auto& neighbour : neighbours) REQUIRE(valid.contains(neighbour));
    for (const auto& other : valid) {
      int differences = 0;
      for (std::size_t p = 0; p < point.size(); ++p) differences += point[p] != other[p] ? 1 : 0;
      if (differences <= 1) REQUIRE(neighbours.contains(other) == (differences == 1));
    }
  }
}

TEST_CASE("Tied parameters move together") {
  const auto space = make(two_variants);
  const auto at = [&](const char* text) { return space.find(parse_assignments(text)).value(); };
  const auto neighbours = space.neighbours(at("TILE=32 THREADS=2 LOADERS=2 MODE=tied"));
  CHECK(std::ranges::count(neighbours, at("TILE=32 THREADS=8 LOADERS=8 MODE=tied")) == 1);
  CHECK(space.nearest(parse_assignments("TILE=64 THREADS=4 LOADERS=1 MODE=tied")) ==
        at("TILE=32 THREADS=4 LOADERS=4 MODE=tied"));
  CHECK_FALSE(space.find(parse_assignments("TILE=64 THREADS=4 LOADERS=4 MODE=tied")));
}

TEST_CASE("A needle in a huge space is still sampled, and an empty space says so") {
  SpaceDescription needle{.variants = {{}}};
  for (const std::string name : {"A", "B", "C", "D", "E", "F", "G", "H"}) {
    needle.parameters.push_back(name);
    for (int i = 0; i < 100; ++i) needle.variants[0].values[name].emplace_back(i);
    needle.variants[0].constraints.push_back(name + " == 7");
  }
  Random random(1);
  CHECK(ConstrainedSpace(needle, {}).sample(random) == Point(8, 7));
  CHECK_FALSE(make(R"({"parameters": {"A": [1]}, "constraints": ["A > 1"]})").sample(random));
}

TEST_CASE("A bad space file is named with its cause") {
  CHECK_THROWS_WITH(make("{\n\"parameters\": }"),
                    has("test.json is not valid JSON") && has("line 2"));
  CHECK_THROWS_WITH(make(R"({"Params": {}})"), has("unknown key 'Params'; valid are parameters"));
  CHECK_THROWS_WITH(make(R"({"parameters": {"A": []}})"), has("parameter A needs 1 to"));
  CHECK_THROWS_WITH(make(R"({"parameters": {"A": [null]}})"), has("parameter A: a value is"));
  CHECK_THROWS_WITH(make(R"({"parameters": {"A": 1}, "constraints": "A"})"),
                    has("list of strings"));
  CHECK_THROWS_WITH(make(R"({"variants": {"a": {"parameters": {"A": 1}}, "b": {}}})"),
                    has("variant b has no values for A"));
  CHECK(make("\xEF\xBB\xBF{\r\n\"parameters\": {\"A\": [1, 2]}}\r\n").sizes().distinct.count == 2);
}

TEST_CASE("A walk does not get lost between a constraint's first parameter and its last") {
  const auto space_with = [](const std::string& constraint) {
    SpaceDescription description{.variants = {{.constraints = {constraint, "C != B and D < C"}}}};
    for (const char name : std::string("ABCDEFGHIJKLMNOPQRST")) {
      description.parameters.emplace_back(1, name);
      description.variants[0].values[{name}] = {1, 2, 3, 4, 5, 6, 7, 8};
    }
    return std::make_unique<ConstrainedSpace>(description, NamedValues());
  };
  const auto space = space_with("A * T > 8");
  CHECK(integer(space->configuration(space->enumerate()().value()), "A") == 2);
  CHECK_FALSE(space_with("A * T > 64")->enumerate()());
}

TEST_CASE("Walking a space and counting it agree") {
  const std::string constraint =
      GENERATE("(A + E) % 3 == 0 and A != 2", "A * E > 12", "B + E < 4", "C > 9");
  SpaceDescription description{{"A", "B", "C", "D", "E", "F"},
                               {{.constraints = {constraint, "B != D", "F > B or A == 1"}}}};
  for (const auto& name : description.parameters)
    description.variants[0].values[name] = {1, 2, 3, 4};
  const ConstrainedSpace space(description, {});
  CHECK(static_cast<double>(space.list(5000).value().size()) == space.sizes().distinct.count);
}
