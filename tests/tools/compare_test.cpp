#include "tests/support/catch.hpp"
#include "tests/support/results.hpp"

using namespace tests;
using tuner::Json;

namespace {

struct TwoCards : Results {
  TwoCards() {
    json("import", {write("a.json", axpy_file("Alpha", {1, 1.1, 3})),
                    write("b.json", axpy_file("Beta|*", {8, 2.2, 2})),
                    write("c.json", axpy_file("Gamma", {1}, 8192))});
  }
};

}  // namespace

TEST_CASE_METHOD(TwoCards, "Equal problems get ratios, losses and one set for all") {
  const auto problems = json("compare");
  REQUIRE(problems.size() == 2);
  CHECK(problems[0].at("differing") == Json{"WGS"});
  CHECK(problems[0].at("best_for_all").at("WGS") == 128);
  const auto& beta = problems[0].at("devices").at(1);
  CHECK(beta.at("ratio") == 2);
  CHECK(beta.at("with_winners") == Json{4, 1});
  CHECK(problems[1].at("devices").at(0).at("ratio").is_null());
}

TEST_CASE_METHOD(Results, "The set for all is not known to be wrong, nor far behind such sets") {
  const int wrong_ones = GENERATE(1999, 2000);
  for (const char* card : {"Alpha", "Beta"}) {
    Json file{{"kernel_family", "xgemm_1"}, {"precision", "32"}, {"clblast_device_name", card}};
    for (const char* size : {"arg_m", "arg_n", "arg_k"}) file[size] = "64";
    for (int i = 0; i <= wrong_ones; ++i) {
      const Json set{{"GEMMK", i < wrong_ones ? 1 : 0}, {"KREG", 1}, {"KWG", 1 + i}};
      file["results"].push_back({{"kernel", "Xgemm"}, {"time", 1 + i}, {"parameters", set}});
    }
    json("import", {write(std::string(card) + ".json", file.dump())});
  }
  CHECK(json("compare").at(0).at("best_for_all") ==
        (wrong_ones < 2000 ? Json{{"GEMMK", 0}, {"KREG", 1}, {"KWG", 2000}} : Json()));
}

TEST_CASE_METHOD(TwoCards, "Each form of a comparison shows the differences") {
  CHECK_THAT(run("compare beta alpha").out,
             has("1: Beta|*") && has("WGS *") && has("GB/s") && !has("Gamma"));
  CHECK_THAT(run("compare --format markdown").out, has("| 2: Beta\\|\\* |"));
  CHECK_THAT(run("compare --format csv").out, has("VW=1 WGS=256 WPT=1,WGS,4 1,"));
  const auto unknown = run("compare delta");
  CHECK(unknown.status == 2);
  CHECK_THAT(unknown.err, has("Alpha"));
}

TEST_CASE_METHOD(TwoCards, "A long name stands below the table, and none can drive the terminal") {
  json("import", {write("d.json", axpy_file("Delta \x1b[2J with a name of many letters", {1}))});
  CHECK_THAT(run("compare alpha delta").out,
             has("\n  2: Delta ?[2J with a name of many letters\n"));
  for (const auto* command : {"best", "compare", "compare --format markdown"})
    CHECK_THAT(run(command).out, has("Delta ?") && !has("\x1b"));
}

TEST_CASE_METHOD(TwoCards, "Other devices' winners are measured here") {
  const auto problem = json("compare alpha beta --measure").at(0);
  CHECK(problem.at("measured_on").at("current").at("time_ms") > 0);
  for (const auto& device : problem.at("devices")) CHECK(device.at("measured").at("ratio") >= 1);
}

TEST_CASE_METHOD(Results, "Two runs of one device, and two libraries, each get a column") {
  const std::string tune = "--kernel xger -m 64 -n 64 --evaluations 1";
  const Words runs{json(tune).at("run"), json(tune).at("run")};
  CHECK(json("compare", runs).at(0).at("devices").size() == 2);
  CHECK(json("compare").at(0).at("devices").size() == 1);
  REQUIRE(run_tuner(tune, {"--db", database}, {"CLBLAST_BUILD_OPTIONS=-DA=1"}).status == 0);
  CHECK_THAT(run("compare").out, has(", -DA=1"));
}

TEST_CASE_METHOD(Results, "The parameter that explains the times is named first") {
  Json cache{{"tune_params_keys", {"idle", "tile"}}};
  for (int i = 0; i < 16; ++i)
    cache["cache"][std::to_string(i)] = {{"idle", i % 4}, {"tile", i / 4}, {"time", 1 + i / 4}};
  json("import", {write("cache.json", cache.dump())});
  const auto effects = json("compare").at(0).at("devices").at(0).at("effects");
  CHECK(effects.at("tile") > 0.99);
  CHECK(effects.at("idle") == 0);
}
