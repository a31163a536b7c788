// Users' kernels that name their sizes, and the header that is exported for them.
#include <fmt/core.h>

#include "tests/support/own_kernel.hpp"
#include "tuner/space/expression.hpp"

using namespace tests;
using tuner::Json;

namespace {

// WAY=0 is the default.
struct SizedKernel : OwnKernel {
  SizedKernel() {
    kernel()["Sizes"] = Json::parse(R"([{"n": 1024}, {"n": 96}])");
    kernel()["GlobalSize"]["X"] = "n";
    for (auto& argument : kernel()["Arguments"]) argument["Size"] = "n";
    parameters()[0]["Values"] = "[0, 1, 2]";
    parameters()[1]["Values"] = "[8]";
    write_source();
  }

  // Its body sees `sizes`, which each case sets.
  [[nodiscard]] std::string host_output(const std::string& body,
                                        const std::vector<int>& cases) const {
    std::string calls;
    for (const int n : cases) calls += fmt::format("sizes.n = {}; show(sizes);", n);
    REQUIRE(run("export --format opencl --output", {folder / "tuned.h"}).status == 0);
    tuner::write_file(
        folder / "host.c",
        "#include <stdio.h>\n#include \"tuned.h\"\nstatic void show(add_sizes sizes) {" + body +
            "}\nint main(void) { add_sizes sizes; " + calls + " return 0; }\n");
    const auto outcome =
        Program({"sh", "-ec",
                 "cd \"$0\"; flags='-Wall -Wextra -Wpedantic -Wconversion -Werror host.c -lm'; "
                 "gcc -std=c99 $flags -o c; g++ -std=c++11 $flags -o cpp; "
                 "test \"$(./c)\" = \"$(./cpp)\"; ./c",
                 folder / "."})
            .wait();
    INFO(outcome.err);
    REQUIRE(outcome.status == 0);
    return outcome.out;
  }
};

std::string slow_unless(const std::string& condition, int steps = 4000) {
  return fmt::format("if (!({})) for (volatile int n = 0; n < {}; ++n) {{}}", condition, steps);
}

constexpr const char* print_options = R"(
  const add_entry* entry = add_select(sizes);
  printf("%s;", entry && entry->build_options ? entry->build_options : "none");)";

}  // namespace

TEST_CASE_METHOD(SizedKernel, "A set that is fast, but wrong at one of the sizes, cannot win") {
  write_source(slow_unless("WAY == 1") +
               "if (WAY != 1 || i < get_global_size(0) / 64 * 64) y[i] += x[i];");
  CHECK(json("tune --size n=1024").at("best").at("parameters").at("WAY") == 1);

  const auto outcome = run("tune");
  REQUIRE(outcome.status == 0);
  CHECK_THAT(outcome.out, has("at n=96, y["));
  const auto winners = json("best");
  REQUIRE(winners.size() == 2);
  CHECK(winners[0].at("problem").at("n") == "1024,96");
  CHECK(winners[0].at("parameters").at("WAY") != 1);
  CHECK(winners[0].at("problem").at("source") == winners[1].at("problem").at("source"));
  CHECK(json("best --size N=1024").at(0).at("problem").at("n") == 1024);
  CHECK_THAT(host_output(print_options, {1024, 96}), !has("WAY=1"));
  CHECK(run("verify --set WAY=1").status == 1);
}

TEST_CASE_METHOD(SizedKernel, "Each size gets its own set, and an unchecked size the defaults") {
  write_source(slow_unless("WAY == 1") + slow_unless("WAY", 16000) + "y[i] += x[i];");
  problem["ConfigurationSpace"]["Conditions"] = {{{"Expression", "WAY != 1 or n % 256 == 0"}}};
  const auto result = json();
  CHECK(result.at("best").at("parameters").at("WAY") == 2);
  CHECK(result.at("failed") == 0);
  CHECK(result.at("spread").at("shapes").size() == 2);
  CHECK(host_output(print_options, {1024, 96, 2048, 100}) ==
        "-DADD_ENTRY=1 -DGROUP=8 -DWAY=1;-DADD_ENTRY=1 -DGROUP=8 -DWAY=2;-DADD_ENTRY=1 -DGROUP=8 "
        "-DWAY=0;none;");
  CHECK(host_output(R"(const size_t global[3] = ADD_GLOBAL_SIZE(sizes);
                       printf("%zu %d %s", global[0], WAY, ADD_CHECKED_SIZES);)",
                    {4000}) == "4000 2 n=1024; n=96");
  CHECK(json("verify").size() == 2);
}

TEST_CASE_METHOD(SizedKernel, "The header's formulas give what the file's expressions do") {
  const std::string text = GENERATE(
      "8 * (-(-n // 7) + (5 - n) % 3 + (n >> 2 & 5 | 8) + abs(3 - n) + 2 ** (n % 4))",
      "8 * int([n / 3, ceil(n / 5), min(n, 50)][n % 3 - 1] if 4 < n <= 100 else (n and 2 or 3))",
      "8 * int(n // 0.1 + -n // -0.3 + 10 * (n % 0.7))",
      "8 * max(ProblemSize[0] // 64, not n != 96)");
  kernel()["ProblemSize"] = {"n + 1"};
  kernel()["Launches"] =
      Json::parse(R"([{"For": "step", "Range": [0, "n", 500], "Launches": [{}]}])");
  kernel()["Launches"][0]["Launches"][0]["GlobalSize"]["X"] = text;
  kernel()["GlobalSize"]["X"] = "ProblemSize[0] - 1";
  write_source("if (i < 96) y[i] += x[i];");
  REQUIRE(run("tune --evaluations 1").status == 0);

  const std::vector cases{1, 96, 97, 98, 1024};
  std::string expected;
  for (const int n : cases) {
    const tuner::Scope scope{.constants = {{"n", n}}, .lists = {{"ProblemSize", {n + 1}}}};
    const auto global = tuner::as_real(tuner::Expression(text, scope).evaluate({}));
    expected += global > 0 ? fmt::format("{} {};", (n + 499) / 500, global) : "0 0;";
  }
  CHECK(host_output(R"(add_launch first = {"", 0, {0}, {0}, 0, {0}, {0}, 0};
                       const size_t count = add_launches(add_entries, sizes, &first, 1);
                       printf("%zu %zu;", count, first.global[0]);)",
                    cases) == expected);
}

TEST_CASE_METHOD(SizedKernel, "A program that reads its grid's size has no options for all sizes") {
  kernel()["ProblemSize"] = {"n"};
  kernel()["GridDivX"] = {"GROUP"};
  write_source("if (i < grid_size_x * GROUP) y[i] += x[i];");
  REQUIRE(run("tune --evaluations 1").status == 0);
  CHECK_THAT(run("export --format opencl --output -").out,
             !has("ADD_BUILD_OPTIONS") && has("#error"));
  CHECK_THAT(host_output(print_options, {1024, 96, 64}),
             has("-Dgrid_size_x=128 ") && has("-Dgrid_size_x=12 ") && has(";none;"));
}

TEST_CASE_METHOD(SizedKernel, "No entry runs where a launch's value is no whole number") {
  kernel()["Launches"] =
      Json::parse(R"([{"For": "at", "Range": [0, 2, "n / 16"], "Launches": [{}]}])");
  REQUIRE(run("tune --evaluations 1").status == 0);
  CHECK_THAT(host_output(print_options, {32, 40}), has("WAY=0;none;"));
}

TEST_CASE_METHOD(SizedKernel, "The summary says where the defaults are not the reference") {
  problem["ConfigurationSpace"]["Conditions"] = {{{"Expression", "WAY or n > 100"}}};
  const auto result = json("tune --evaluations 1");
  CHECK(result.at("reference") == "first");
  CHECK_THAT(result.dump(), has("At n=96 the default parameters cannot be the reference"));
}

TEST_CASE_METHOD(OwnKernel, "The header has as many dimensions as the file declares") {
  write_source();
  kernel()["GlobalSize"]["Y"] = 1;
  REQUIRE(run("tune --evaluations 1").status == 0);
  CHECK_THAT(run("export --format opencl --output -").out,
             has("#define ADD_WORK_DIM 2\n") && has(R"(ADD_CHECKED_SIZES "y[1024], x[1024]")"));
}

TEST_CASE_METHOD(SizedKernel,
                 "A list of files is tuned on one budget, each at the sizes that it has") {
  OwnKernel plain;
  plain.write_source();
  tuner::write_file(plain.folder / "plain.json", plain.problem.dump());
  tuner::write_file(folder / "sized.json", problem.dump());
  const auto list = folder / "sized.json" + "," + plain.folder / "plain.json";
  const auto outcome = run_tuner("tune --evaluations 1 --json --size n=64;n=128 --kernel",
                                 {list, "--db", database, "--output", folder / "out"});
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  CHECK_THAT(tuner::read_file(folder / "out/sized_tuned.h"), has(R"("n=64; n=128")"));
  CHECK_THAT(tuner::read_file(folder / "out/plain_tuned.h"), has("{1024, 1, 1}"));
  CHECK(Json::parse(run_tuner("best --json --kernel", {list, "--db", database}).out).size() == 2);
  CHECK_THAT(run_tuner("tune --size m=8 --kernel", {list, "--db", database}).err,
             has("has a size m"));
}

TEST_CASE_METHOD(SizedKernel, "Sizes that make no sense are refused by name") {
  const auto [sizes, flags, complaint] = GENERATE(table<const char*, const char*, const char*>(
      {{R"([{"n": 8}, {"m": 8}])", "", "the names of the first: n"},
       {R"([{"n": 0}])", "", "above 0"},
       {R"([{"n": 8.5}])", "", "is no int"},
       {R"([{"n": 8, "a b": 1}])", "", "no name that C allows"},
       {R"([{"n": 8, "int": 1}])", "", "no name that C allows"},
       {R"([{"n": 8, "WAY": 1}])", "", "also the name"},
       {R"([{"n": 8, "source": 1}])", "", "rename this size"},
       {"[]", "", "list a set of sizes"},
       {R"([{"n": 8}])", "--size m=8", "no size m; it has n"},
       {R"([{"n": 8}])", "--size n=many", "--size n"}}));
  kernel()["Sizes"] = Json::parse(sizes);
  const auto outcome = run(std::string("tune ") + flags);
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, has(complaint));
}

TEST_CASE_METHOD(SizedKernel, "An entry has its own compiler options") {
  parameters()[0] = Json::parse(R"({"Name": "FLAGS", "Type": "string",
                                    "Values": ["-DWAY=0 -w", "-DWAY=1 -w"], "Default": "-DWAY=0 -w"})");
  const bool is_macro = GENERATE(true, false);
  parameters()[0]["Define"] = is_macro;
  kernel()["CompilerOptions"] = {"FLAGS"};
  write_source(slow_unless("WAY == 1") + "y[i] += x[i];");
  REQUIRE(run("tune").status == 0);
  CHECK(host_output(R"(printf("%s;", add_select(sizes)->compiler_options);)", {1024, 8}) ==
        "-DWAY=1 -w;-DWAY=0 -w;");
  CHECK_THAT(host_output(print_options, {1024}), has(is_macro ? "none" : "-DWAY=1 -w -DADD_ENTRY"));
}

TEST_CASE_METHOD(SizedKernel,
                 "Verdicts are not reused once another set stands in for the defaults") {
  const auto reused_with = [&](const std::string& condition) {
    problem["ConfigurationSpace"]["Conditions"] = {{{"Expression", condition}}};
    return json().at("reused").get<int>();
  };
  CHECK(reused_with("WAY != 0 or n == 1024") == 0);
  CHECK(reused_with("WAY >= 1 or n == 1024") > 0);
  CHECK(reused_with("WAY == 2 or n == 1024") == 0);
  const auto source = json("best").at(0).at("problem").at("source");
  CHECK(json("tune --size n=1024").at("problem").at("source") == source);
}
