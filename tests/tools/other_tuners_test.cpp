// The files of Kernel Tuner, T4, KTT and CLTune.
#include <set>

#include "tests/support/catch.hpp"
#include "tests/support/own_kernel.hpp"
#include "tests/support/results.hpp"

using namespace tests;
using tuner::Json;

namespace {

// x = 1 is the fastest, x = 2 has the lowest score and x = 3 the highest. x = 4 has failed.
std::string scored_cache(const std::string& objective, double lowest = 5) {
  Json file{{"device_name", "Card"},
            {"kernel_name", "scan"},
            {"tune_params_keys", {"x"}},
            {"objective", objective}};
  for (const auto& [x, score] : {std::pair{1, 10.0}, {2, lowest}, {3, 20.0}})
    file["cache"][std::to_string(x)] = {{"x", x}, {"time", x}, {objective, score}};
  file["cache"]["4"] = {{"x", 4}, {objective, "RuntimeFailedConfig"}};
  return file.dump();
}

std::string scored_t4(const std::string& objective, const std::string& parameter = "x") {
  Json file{{"schema_version", "1.0.0"}};
  const auto cache = Json::parse(scored_cache(objective)).at("cache");
  for (const auto& entry : cache) {
    file["results"].push_back({{"configuration", {{parameter, entry["x"]}}},
                               {"invalidity", "correct"},
                               {"objectives", {objective}},
                               {"measurements",
                                {{{"name", objective}, {"value", entry[objective]}},
                                 {{"name", "time"}, {"value", entry["x"]}}}}});
  }
  return file.dump();
}

Json ktt_result(const std::string& kernel, int group, const std::string& status, double time) {
  return {{"KernelName", kernel},
          {"Status", status},
          {"TotalDuration", time},
          {"Configuration", Json::array({{{"Name", "GROUP"}, {"Value", group}}})}};
}

}  // namespace

TEST_CASE_METHOD(Results, "A file's objective decides its winner, and the optimum of a replay") {
  using Case = std::tuple<std::string, int, double>;
  const auto [objective, winner, optimum] =
      GENERATE(Case("energy", 2, 5), Case("nvml_power", 2, 5), Case("GFLOP/s", 3, 20),
               Case("GB/s", 3, 20), Case("GFLOPS/W", 3, 20));
  const bool is_t4 = GENERATE(false, true);
  const auto file = write("a.json", is_t4 ? scored_t4(objective) : scored_cache(objective));
  CHECK(json("import", {file}).at("new_results") == 4);
  const auto best = json("best").at(0);
  CHECK(best.at("parameters").at("x") == winner);
  CHECK(best.at("time_ms") == winner);
  CHECK(best.at("problem").at(winner == 2 ? "minimize" : "maximize") == objective);

  const auto replay = json("replay --strategy exhaustive --evaluations 1", {file});
  CHECK(replay.at("optimum") == optimum);
  REQUIRE(replay["runs"][0]["visited"][0]["x"] == 1);
  CHECK(replay.at("fraction_of_optimum").get<double>() == Approx(0.5));
}

TEST_CASE_METHOD(Results, "An objective of unknown direction is not guessed") {
  const auto file = write("a.json", scored_cache("merit"));
  const auto refused = run("import", {file});
  CHECK(refused.status == 2);
  CHECK_THAT(refused.err, has("--maximize 'merit'"));
  CHECK(run("replay", {file}).status == 2);
  CHECK_THAT(run("import --minimize absent", {file}).err, has("no result has"));

  json("import --maximize merit", {file});
  CHECK(json("best").at(0).at("parameters").at("x") == 3);
  json("import --minimize time", {file});
  std::set<int> winners;
  for (const auto& best : json("best")) winners.insert(best["parameters"]["x"].get<int>());
  CHECK(winners == std::set{1, 3});
}

TEST_CASE_METHOD(Results, "Of two files, the better by the objective wins, not the faster") {
  json("import",
       {write("a.json", scored_cache("energy", 1)), write("b.json", scored_cache("energy", 15))});
  const auto best = json("best");
  REQUIRE(best.size() == 1);
  CHECK(best[0].at("parameters").at("x") == 2);
}

TEST_CASE_METHOD(Results, "Files of one name are one kernel only if their parameters agree") {
  write("sum/card.json", scored_t4("time", "GROUP"));
  write("sort/card.json", scored_t4("time", "RADIX"));
  json("import", {folder / "sum", folder / "sort"});
  CHECK(json("best").size() == 2);
  json("import --device Other", {folder / "sum"});
  std::set<Json> problems;
  for (const auto& best : json("best")) problems.insert(best.at("problem"));
  CHECK(problems.size() == 2);
}

TEST_CASE_METHOD(Results, "KTT's results import with their unit, their failures and each kernel") {
  using Unit = std::pair<std::string, double>;
  const auto [unit, ms] = GENERATE(Unit("Nanoseconds", 1e-6), Unit("Microseconds", 1e-3),
                                   Unit("Milliseconds", 1), Unit("Seconds", 1e3));
  const Json file{{"Metadata", {{"Device", "Card"}, {"KttVersion", "2.2.0"}, {"TimeUnit", unit}}},
                  {"Results",
                   {ktt_result("sum", 8, "Ok", 30), ktt_result("sort", 8, "Ok", 7),
                    ktt_result("sum", 16, "Ok", 20), ktt_result("sum", 32, "ValidationFailed", 1),
                    ktt_result("sum", 64, "CompilationFailed", 0),
                    ktt_result("sum", 128, "DeviceLimitsExceeded", 0)}}};
  CHECK(json("import", {write("a.json", file.dump())}).at("new_results") == 6);
  const auto best = json("best --kernel sum --device Card").at(0);
  CHECK(best.at("parameters").at("GROUP") == 16);
  CHECK(best.at("time_ms").get<double>() == Approx(20 * ms));
  CHECK(json("best --kernel sort").size() == 1);
  CHECK_THAT(run("export --format csv --output -").out,
             has("wrong result") && has("build failed") && has("launch failed"));
}

TEST_CASE_METHOD(Results, "KTT's XML is named as such") {
  CHECK_THAT(run("import", {write("a.xml", "<?xml version=\"1.0\"?>\n<TuningData/>")}).err,
             has("OutputFormat::JSON"));
}

TEST_CASE_METHOD(Results, "CLTune's results import, with each kernel and size apart") {
  const auto file = [](const std::string& size) {
    return R"({"arg_n": ")" + size + R"(", "device": "Card", "device_type": "GPU", "results": [
        {"kernel": "sum", "time": 0.750, "parameters": {"GROUP": 8}},
        {"kernel": "sum", "time": 0.250, "parameters": {"GROUP": 16}},
        {"kernel": "sort", "time": 0.125, "parameters": {"RADIX": 4}}]})";
  };
  json("import", {write("a.json", file("100")), write("b.json", file("200"))});
  CHECK(json("best").size() == 4);
  const auto best = json("best --kernel sum --device Card -n 200");
  REQUIRE(best.size() == 1);
  CHECK(best[0].at("parameters").at("GROUP") == 16);
  CHECK(best[0].at("time_ms") == 0.25);
}

TEST_CASE_METHOD(Results, "--device names a device only where the file does not") {
  const std::string name = GENERATE("", "Card");
  auto cache = Json::parse(scored_cache("energy"));
  cache["device_name"] = name;
  const Json ktt{{"Metadata", {{"Device", name}, {"TimeUnit", "Seconds"}}},
                 {"Results", Json::array({ktt_result("sum", 8, "Ok", 1)})}};
  const auto cltune = R"({"device": ")" + name +
                      R"(", "results": [{"kernel": "sort", "time": 1, "parameters": {"x": 1}}]})";
  json("import --device Mine", {write("a", cache.dump()), write("b", ktt.dump()),
                                write("c", cltune), write("d", axpy_file(name, {1}))});
  const auto winners = json("best");
  CHECK(winners.size() == 4);
  for (const auto& best : winners) CHECK(best.at("device") == (name.empty() ? "Mine" : name));
}

TEST_CASE_METHOD(OwnKernel, "A cache has what Kernel Tuner checks against the T1 file") {
  write_source();
  parameters()[0] = {{"Name", "WAY"}, {"Type", "float"}, {"Values", "[1, 0.5]"}, {"Default", 1}};
  parameters()[1]["Values"] = "[8, 1048576]";
  kernel().update({{"ProblemSize", {1024}}, {"GridDivX", {"GROUP"}}});
  REQUIRE(run("tune --strategy exhaustive").status == 0);
  const auto text = run("export --format kernel-tuner --output -").out;
  const auto file = Json::parse(text);
  CHECK(file.at("problem_size") == Json::array({1024}));
  CHECK(file.at("tune_params_keys") == Json::array({"WAY", "GROUP"}));
  CHECK(file.at("cache").size() == 4);
  CHECK(file.at("cache").at("1,8").at("time") > 0);
  CHECK(file.at("cache").at("0.5,1048576").at("__error__") == "InvalidConfig");

  const Results other;
  other.json("import", {other.write("cache.json", text)});
  CHECK(Json::parse(other.run("export --format kernel-tuner --output -").out)
            .at("tune_params_keys") == file.at("tune_params_keys"));
}

TEST_CASE_METHOD(Results, "Our T4 has all that KTT's reader asks for") {
  auto source = Json::parse(scored_t4("time"));
  source["results"][0]["invalidity"] = "timeout";
  json("import", {write("a.json", source.dump())});
  const auto text = run("export --format t4 --output -").out;
  const auto file = Json::parse(text);
  for (const char* key : {"compute_api", "platform", "device", "timestamp", "timeunit"})
    CHECK(file.at("metadata").at(key).is_string());
  REQUIRE(file.at("results").size() == 4);
  for (const auto& result : file.at("results")) {
    CHECK(std::set<Json>{"correct", "runtime", "correctness", "compile"}.contains(
        result.at("invalidity")));
    CHECK(result.at("times").at("runtimes").at(0).is_number());
    for (const char* key : {"compilation_time", "framework", "validation"})
      CHECK(result.at("times").at(key).is_number());
  }
  database = folder / "second.db";
  json("import", {write("b.json", text)});
  CHECK_THAT(run("export --format csv --output -").out, has("timed out"));
}
