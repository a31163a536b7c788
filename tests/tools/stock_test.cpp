// Lists of kernels, and what users of CLBlast's own tuners expect.
#include <set>

#include "tests/support/catch.hpp"
#include "tests/support/results.hpp"

using namespace tests;
using tuner::Json;
using tuner::read_file;

TEST_CASE_METHOD(Results, "A link with a stock name runs a stock script") {
  std::filesystem::create_symlink(TUNER_PROGRAM, folder / "clblast_tuner_xdot");
  const auto outcome = shell(
      "./clblast_tuner_xdot -precision 64 -fraction 12 --runs 2 -heuristic 0 -novel; "
      "./clblast_tuner_xdot -precision 16",
      {"CLBLAST_ARGUMENTS=-n 4096", "CLBLAST_DEVICE=0"});
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  for (const char* name : {"clblast_xdot_1_64.json", "clblast_xdot_2_64.json"}) {
    const auto file = Json::parse(read_file(folder / name));
    CHECK(file.at("arg_n") == "4096");
    CHECK_THAT(file.at("best_parameters"), has("WGS1=") && has("WGS2="));
  }
}

TEST_CASE_METHOD(Results, "A list goes on past a problem that fails") {
  const auto outcome =
      run("--kernel transpose_pad,xger --precision s,d,h -m 64 -n 64 --evaluations 1 --json");
  const auto summaries = Json::parse(outcome.out);
  REQUIRE(summaries.size() == 6);
  const auto precisions = json("devices").at(0).at("precisions");
  const bool has_half = precisions.at(0) == 16;
  CHECK(outcome.status == (has_half ? 0 : 1));
  for (const auto& summary : summaries)
    CHECK(summary.at("error").is_null() == (has_half || summary.at("precision") != 16));
  CHECK(json("best --kernel padtranspose").size() == (has_half ? 3 : 2));
}

TEST_CASE_METHOD(Results,
                 "A transpose of 2 by 16 is tuned, and invert says that it has no effect") {
  const auto outcome =
      run("--kernel transpose_fast,invert -m 2 -n 16 --evaluations 2 --output", {folder / "out"});
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  CHECK_THAT(outcome.out,
             has("speed-up") && has("timed at m=32 n=32") && has("no effect on any routine"));
  CHECK(std::filesystem::exists(folder / "out/clblast_invert_32.json"));
}

TEST_CASE_METHOD(Results,
                 "A sweep runs with the tuned kernels, and its threshold is the one exported") {
  const auto summaries = json(
      "--kernel routine_xgemm,xgemm -m 128 -n 128 -k 128 --evaluations 2 --cold --seed 1 "
      "--unrestricted --output",
      {folder / "out"});
  REQUIRE(summaries.size() == 2);
  const auto& threshold = summaries[1].at("threshold");
  CHECK(threshold.at("ladder").size() == 2);
  const auto file = Json::parse(read_file(folder / "out/clblast_gemm_routine_32.json"));
  CHECK(file.at("best_parameters") == "XGEMM_MIN_INDIRECT_SIZE=" + threshold.at("after").dump());
  CHECK(file.at("results").size() >= 31);
  CHECK_THAT(run("export --format json --output -").out, has("\"with Xgemm\""));
}

TEST_CASE_METHOD(Results, "An export for upstream has the stock sizes and all stock sets") {
  CHECK(run("--kernel xgemv --for-upstream -m 64").status == 2);
  json("--kernel routine_xtrsv --for-upstream --evaluations 1 --output", {folder / "out"});
  const auto file = Json::parse(read_file(folder / "out/clblast_routine_xtrsv_32.json"));
  CHECK(file.at("arg_n") == "1024");
  std::set<int> blocks;
  for (const auto& result : file.at("results"))
    blocks.insert(result.at("parameters").at("TRSV_BLOCK_SIZE").get<int>());
  CHECK(std::ranges::includes(blocks, std::set{8, 16, 24, 32}));
}
