// The command line, where it does no tuning.
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/json.hpp"

using namespace tests;
using tuner::Json;

TEST_CASE("Every command has help with an example") {
  const auto overview = run_tuner("--help");
  CHECK(overview.status == 0);
  for (const std::string command :
       {"tune", "devices", "kernels", "space", "best", "verify", "export", "sweep", "replay"}) {
    CHECK_THAT(overview.out, has("  " + command + " "));
    const auto help = run_tuner(command + " --help");
    CHECK(help.status == 0);
    CHECK_THAT(help.out, has("Example:\n  tuner ") && has("--json"));
  }
  CHECK_THAT(run_tuner("--version").out, has("tuner 2.") && has("libclblast"));
}

TEST_CASE("Bad input exits 2 before any work, and names the valid choices") {
  const Scratch folder;
  const auto device =
      Json::parse(run_tuner("devices --json").out).at(0).at("name").get<std::string>();
  for (const auto& [line, message] : std::vector<std::pair<std::string, std::string>>{
           {"--kernel xgem", "choose from xgemm"},
           {"--device 0", "--kernel is missing; choose from xgemm"},
           {"tunes", "choose from tune, trace"},
           {"--kernel xgemm --device 9", "0: " + device},
           {"--kernel xgemm --device -1", "0: " + device},
           {"--kernel xgemm --device nonesuch", "0: " + device},
           {"--kernel xgemm --platform 7", "0: " + device},
           {"--kernel xgemm -precision 48", "16, 32, 64, 3232 or 6464"},
           {"--kernel xgemm --bugdet 5", "--budget"},
           {"--kernel xgemm --budget", "--budget"},
           {"--kernel xgemm -m 0", "-m must be a whole number from 1"},
           {"--kernel xgemm --k 1.5", "-k must be a whole number from 1"},
           {"--kernel xgemm -m 2000000 -n 2000000", "of device memory"},
           {"--kernel xgemm --budget 0", "greater than 0"},
           {"--kernel xgemm --budget -1", "greater than 0"},
           {"--kernel xgemm --budget nan", "such as 60s"},
           {"--kernel xgemm --evaluations 0", "from 1"},
           {"--kernel xgemm --fraction 0.005", "1 or more"},
           {"--kernel xgemm --jobs 0", "from 1"},
           {"--kernel xgemm --strategy best", "guided"},
           {"--kernel xgemm --space narrow", "wide, stock or a JSON file"},
           {"--kernel xgemm --clblast /nonesuch.so", "libclblast.so"},
           {"--kernel xgemm --clblast /bin/sh", "not a CLBlast library"},
           {"--kernel xgemm --output /bin/sh/results", "not a folder"},
           {"verify --kernel xgemm --set MWGG=8", "MWG, NWG"},
           {"verify --kernel xgemm --set MWG", "NAME=VALUE"},
           {"export --format pdf --output x", "choose from clblast"}}) {
    INFO(line);
    const auto outcome = run_tuner(line, {}, {"TUNER_DB=" + folder / "results.db"});
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, has(message));
    CHECK(outcome.out.empty());
  }
  CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_CASE("Devices, kernels and spaces are listed as text and as JSON") {
  CHECK_THAT(run_tuner("kernels").out, has("xgemm") && has("m=1024 n=1024 k=1024"));
  CHECK(Json::parse(run_tuner("--json kernels").out).at(0).at("name") == "xgemm");
  CHECK_THAT(run_tuner("space --kernel xgemm --space stock").out,
             has("578") && has("120800") && has("407") && has("16566"));

  const auto limited = run_tuner("space --kernel xgemm --space stock --platform portable --json",
                                 {}, {"POCL_MAX_WORK_GROUP_SIZE=64"});
  CHECK(Json::parse(limited.out).at("variants").at(0).at("size") < 578);
}

TEST_CASE("Two devices of one name stay two") {
  const Words twins{"POCL_DEVICES=basic basic"};
  const auto devices = Json::parse(run_tuner("devices --json", {}, twins).out);
  REQUIRE(devices.size() >= 2);
  const auto& last = devices.back();
  CHECK(last.at("id") != devices.at(devices.size() - 2).at("id"));
  const auto ambiguous = run_tuner("--kernel xgemm --device", {last.at("name")}, twins);
  CHECK(ambiguous.status == 2);
  CHECK_THAT(ambiguous.err, has("several devices match"));
}

TEST_CASE("Without a device, the message says what to do") {
  const Scratch no_drivers;
  for (const char* line : {"devices", "--kernel xgemm"}) {
    const auto outcome = run_tuner(line, {}, {"OCL_ICD_VENDORS=" + no_drivers.path()});
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.err, has("no OpenCL or CUDA device") && has("pocl-opencl-icd"));
  }
  CHECK_THAT(run_tuner("devices", {}, {"POCL_DEVICES=none"}).err, has("has no device"));
}

TEST_CASE("An empty database has no winner and exports nothing; another file is left alone") {
  const Scratch folder;
  const Words db{"--db", folder / "results.db"};
  CHECK(run_tuner("best --json", db).out == "[]\n");
  CHECK(run_tuner("verify --all", db).status == 1);
  CHECK(run_tuner("export --format clblast --output " + folder / "out", db).status == 1);
  CHECK(std::filesystem::is_empty(folder.path()));

  tuner::write_file(db[1], "my notes");
  for (const char* line : {"best", "--kernel xgemm"}) {
    const auto outcome = run_tuner(line, db);
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, has("not a database"));
  }
  CHECK(tuner::read_file(db[1]) == "my notes");
}
