#include <zlib.h>

#include <set>

#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/json.hpp"

using namespace tests;
using tuner::Json;

namespace {

// 30 configurations, of which those with x = 1 fail, in the old way or the new. The best takes 2
// ms.
Json cache_file(const std::string& x_name = "x") {
  Json file{{"tune_params_keys", {x_name, "y"}}};
  for (int x = 1; x <= 10; ++x) {
    for (const std::string y : {"a", "b", "c"}) {
      Json entry{{x_name, x}, {"y", y}, {"time", 2 + std::abs(x - 7) + (y == "b" ? 0 : 0.5)}};
      if (x == 1) entry[y == "a" ? "time" : "__error__"] = "RuntimeFailedConfig";
      file["cache"][std::to_string(x) + "," + y] = entry;
    }
  }
  return file;
}

struct Replaying {
  [[nodiscard]] Outcome run(const std::string& text, const std::string& flags) const {
    tuner::write_file(path, text);
    return run_tuner("replay " + flags, {path});
  }

  [[nodiscard]] Json json(const std::string& text, const std::string& flags) const {
    const auto outcome = run(text, flags + " --json");
    INFO(outcome.err);
    REQUIRE(outcome.status == 0);
    return Json::parse(outcome.out);
  }

  Scratch folder;
  std::string path = folder / "cache.json";
};

}  // namespace

TEST_CASE_METHOD(Replaying, "The fraction of the optimum follows from the configurations visited") {
  const std::string strategy = GENERATE("guided", "annealing", "genetic", "random", "exhaustive");
  const auto file = cache_file();
  const auto result = json(file.dump(), "--evaluations 8 --seeds 5 --strategy " + strategy);
  double sum = 0;
  for (const auto& run : result.at("runs")) {
    const auto& visited = run.at("visited");
    CHECK(std::set<Json>(visited.begin(), visited.end()).size() == 8);
    double fraction = 0;
    for (const auto& set : visited) {
      const auto& entry = file["cache"][set.at("x").dump() + "," + set.at("y").get<std::string>()];
      if (set.at("x") != 1) fraction = std::max(fraction, 2 / entry.at("time").get<double>());
    }
    sum += fraction;
  }
  CHECK(result.at("runs").at(4).at("seed") == 4);
  CHECK(result.at("fraction_of_optimum").get<double>() == Approx(sum / 5));
}

TEST_CASE_METHOD(Replaying, "More evaluations than the space has end with it") {
  const auto result = json(cache_file().dump(), "--evaluations 500");
  CHECK(result.at("runs").at(0).at("visited").size() == 30);
  CHECK(result.at("fraction_of_optimum") == 1);
  CHECK_THAT(run(cache_file().dump(), "--evaluations 500").out, has("30           1.000"));
}

TEST_CASE_METHOD(Replaying, "A parameter's name changes nothing") {
  const std::string flags = "--evaluations 12 --seeds 4";
  CHECK(json(cache_file("x").dump(), flags).at("curve") ==
        json(cache_file("MWG").dump(), flags).at("curve"));
}

TEST_CASE_METHOD(Replaying,
                 "A file that is T4, gzipped or cut off by a crash, reads as the clean one") {
  const std::string flags = "--evaluations 9 --seeds 2";
  const auto text = R"({"tune_params_keys": ["x", "y"], "cache": )" + cache_file()["cache"].dump(1);
  const auto clean = json(text + "}", flags);
  CHECK(json("\xEF\xBB\xBF" + text + "}\r\n", flags) == clean);
  CHECK(json(text.substr(0, text.size() - 1) + ",\n", flags) == clean);

  Json t4;
  for (const auto& entry : Json::parse(text + "}").at("cache").get<Json::object_t>()) {
    const auto& set = entry.second;
    t4["results"].push_back({{"configuration", {{"x", set["x"]}, {"y", set["y"]}}},
                             {"invalidity", set["x"] == 1 ? "runtime" : "correct"},
                             {"measurements", {{{"name", "time"}, {"value", set["time"]}}}}});
  }
  CHECK(json(t4.dump(), flags) == clean);

  gzFile zipped = gzopen((folder / "cache.gz").c_str(), "wb");
  gzputs(zipped, (text + "}").c_str());
  gzclose(zipped);
  const auto bytes = tuner::read_file(folder / "cache.gz");
  CHECK(json(bytes, flags) == clean);
  CHECK_THAT(run(bytes.substr(0, bytes.size() / 2), flags).err, has("truncated"));
}

TEST_CASE_METHOD(Replaying, "A file that cannot be replayed is named with the cause") {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "it is empty"},
           {"[1]", "not a JSON object"},
           {R"({"tune_params_keys": ["x"], "cache": {}})", "no results"},
           {R"({"tune_params_keys": ["x"], "cache": {"1": {"time": 1}}})", "an entry lacks x"},
           {R"({"tune_params_keys": ["x"], "cache": {"1": {"x": 1, "time": "2.5"}}})",
            "must be a number"},
           {R"({"tune_params_keys": ["x"], "cache": {"1": {"x": 1, "time": "failed"}}})",
            "no optimum"}}) {
    const auto outcome = run(text, "");
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, has(path) && has(cause));
  }
}
