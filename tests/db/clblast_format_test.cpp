#include <sstream>

#include "db/formats/clblast.hpp"
#include "tests/db/fixture.hpp"
#include "tests/support/catch.hpp"
#include "tuner/core/json.hpp"

using namespace tuner;
using namespace tuner::db;
using namespace tests;

namespace {

// Each line up to its colon.
std::vector<std::string> skeleton(const std::string& text) {
  std::istringstream in(text);
  std::vector<std::string> heads;
  for (std::string line; std::getline(in, line);) heads.push_back(line.substr(0, line.find(':')));
  return heads;
}

}  // namespace

TEST_CASE("Only right results are exported, and none outranks the winner") {
  auto slow = timed(5, 9);
  slow.status = Status::cut_short;
  const Winner winner{
      .subject = subject(), .standing = standing(1, 2), .threshold = Threshold{"LIMIT", 896, 256}};
  const auto files = clblast_files(
      winner, {timed(1, 7), timed(2, 1), timed(3, 2.0001), timed(4, 3), slow, failed(6)});
  REQUIRE(files.size() == 1);
  CHECK(files[0].name == "clblast_xgemm_1_32.json");
  CHECK_THAT(files[0].content, has("\n  \"best_time\": \"3.00\",\n  \"best_parameters\": \"ID=1 "
                                   "PRECISION=32\",\n  \"arg_m\": \"64\""));
  std::map<int, double> times;
  const auto file = Json::parse(files[0].content);
  for (const auto& result : file.at("results"))
    times[result.at("parameters").at("ID")] = result.at("time");
  CHECK(times == std::map<int, double>{{1, 3.0}, {2, 3.001}, {3, 3.001}, {4, 4.0}});
  const auto threshold = clblast_threshold_file(winner);
  CHECK(threshold.name == "clblast_gemm_routine_32.json");
  CHECK(Json::parse(threshold.content).at("best_parameters") == "LIMIT=256");
}

TEST_CASE("Both files of xdot name the whole winner") {
  Winner winner{.subject = subject(), .standing = standing(1, 2)};
  winner.subject.problem = {"xdot", Precision::f64, parse_assignments("n=64")};
  winner.standing.configuration = parse_assignments("WGS1=64 WGS2=32");
  const auto files = clblast_files(winner, {});
  REQUIRE(files.size() == 2);
  for (const auto& file : files)
    CHECK(Json::parse(file.content).at("best_parameters") == "PRECISION=64 WGS1=64 WGS2=32");
  CHECK(Json::parse(files[1].content).at("results").at(0).at("parameters") ==
        Json{{"PRECISION", 64}, {"WGS2", 32}});
}

TEST_CASE("No time of zero is exported") {
  const Winner winner{.subject = subject(),
                      .standing = {.configuration = set(1), .samples = {{0.0004, 0.0004}}}};
  const auto file = Json::parse(clblast_files(winner, {}).at(0).content);
  CHECK(file.at("results").at(0).at("time") == 0.001);
  CHECK(file.at("best_time") == "0.01");
}

TEST_CASE("Devices are named as CLBlast names them, in valid JSON") {
  const auto amd = clblast_names({.name = "gfx803",
                                  .vendor = "Advanced Micro Devices, Inc.",
                                  .board_name = "Radeon RX 580",
                                  .extensions = "a cl_amd_device_attribute_query"});
  CHECK(std::tie(amd.vendor, amd.architecture, amd.name) ==
        std::tuple("AMD", "Fiji", "Radeon RX 580"));
  const auto pocl = clblast_names({.name = "pthread-skylake-pthread-", .vendor = "GenuineIntel"});
  CHECK(std::tie(pocl.vendor, pocl.architecture, pocl.name) ==
        std::tuple("Intel", "", "skylake-pthread-"));
  CHECK(clblast_names({.nvidia_sm = "SM9.0"}).architecture == "SM9.0");

  Winner winner{.subject = subject(), .standing = standing(1, 2)};
  winner.subject.device.name = R"(a "quoted" back\slash, in a name of well over fifty characters)";
  CHECK(Json::parse(clblast_files(winner, {}).at(0).content).at("clblast_device_name") ==
        winner.subject.device.name);
  winner.subject.device.name = "not UTF-8: \xB5";
  CHECK(Json::accept(clblast_files(winner, {}).at(0).content));
}

// As clblast_tuner_xgemm of CLBlast 1.5.3 writes it.
TEST_CASE("The layout is that of the stock tuner's files") {
  std::vector<std::string> stock{"{"};
  std::istringstream keys(
      "kernel_family precision best_kernel best_time best_parameters arg_m arg_n arg_k arg_alpha "
      "arg_beta clblast_device_type clblast_device_vendor clblast_device_architecture "
      "clblast_device_name device platform_vendor platform_version device_vendor device_type "
      "device_core_clock device_compute_units device_extra_info results");
  for (std::string key; keys >> key;) stock.push_back("  \"" + key + "\"");
  stock.insert(stock.end(), {"    {", "      \"kernel\"", "      \"time\"", "      \"parameters\"",
                             "    }", "  ]", "}"});
  const auto files = clblast_files({.subject = subject(), .standing = standing(1, 2)}, {});
  CHECK(skeleton(files.at(0).content) == stock);
}
