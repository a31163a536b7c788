// The program as a user runs it, on PoCL with the installed CLBlast.
#include <pty.h>
#include <unistd.h>

#include <csignal>

#include "db/database.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/context.hpp"
#include "tests/support/program.hpp"
#include "tests/support/skip.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/json.hpp"
#include "tuner/process/worker_process.hpp"

using namespace tests;
using tuner::Json;

namespace {

// Sets that are several times as fast as the defaults on a CPU, and quick to compile.
constexpr const char* small_space =
    R"({"parameters": {"GEMMK": 0, "KREG": 1, "KWG": [16, 32], "KWI": [1, 2],
  "MWG": 32, "NWG": [16, 32], "MDIMC": 2, "MDIMA": 2, "NDIMC": 8, "NDIMB": 8, "VWM": [8, 16], "VWN": 2,
  "SA": 0, "SB": 0, "STRM": 0, "STRN": 0}})";

struct User {
  User() { tuner::write_file(space, small_space); }

  [[nodiscard]] Words tune(const std::string& flags) const {
    return tuner_command("--kernel xgemm --platform portable --space " + space + " " + flags, db);
  }

  static Json json_of(const Outcome& outcome) {
    INFO(outcome.err);
    REQUIRE(outcome.status == 0);
    return Json::parse(outcome.out);
  }

  [[nodiscard]] std::int64_t count(const std::string& what) const {
    std::int64_t number = 0;
    tuner::db::Database(db[1], tuner::db::Access::read)
        .query("SELECT count(" + what + ") AS n FROM trials WHERE purpose = 'search'", {},
               [&](const tuner::db::Row& row) { number = row.integer("n"); });
    return number;
  }

  Scratch folder;
  std::string space = folder / "space.json";
  Words db{"--db", folder / "results.db"};
};

}  // namespace

TEST_CASE_METHOD(User, "Tune, best, export, and the exported files in another program") {
  const auto tuned = json_of(Program(tune("-m 256 -n 256 -k 256 --evaluations 3 --json")).wait());
  CHECK(tuned.at("kernel") == "xgemm");
  CHECK(tuned.at("precision") == 32);
  CHECK(tuned.at("evaluated") == 3);
  CHECK(tuned.at("reused") == 0);
  CHECK(tuned.at("failed") == 0);
  CHECK(tuned.at("wall_s") > 0);
  CHECK(tuned.at("best").at("parameters").size() == 16);
  const double best_ms = tuned.at("best").at("time_ms");
  CHECK(tuned.at("speedup").get<double>() ==
        Approx(tuned.at("baseline").at("time_ms").get<double>() / best_ms));

  // The threshold moves exactly if the tuned path won; then the skinny loser is reported.
  const auto& threshold = tuned.at("threshold");
  CHECK(threshold.at("tuned_size").at("direct_ms") > 0);
  REQUIRE(threshold.at("before") > 256);
  CHECK(threshold.at("after") ==
        (threshold.at("winner_is_used") ? Json(256) : threshold.at("before")));
  if (threshold.at("winner_is_used")) {
    const auto& skinny = threshold.at("moved_shapes").at(0);
    CHECK(skinny.at("shape").at("m") == 8);
    CHECK(skinny.at("indirect_ms") > 0);
    CHECK(skinny.at("scratch_bytes") > 30'000'000);
  }

  const auto best = json_of(run_tuner("best --kernel xgemm --precision s --json", db)).at(0);
  CHECK(best.at("parameters") == tuned.at("best").at("parameters"));
  CHECK(best.at("device") == tuned.at("device"));
  CHECK(best.at("problem") == Json{{"m", 256}, {"n", 256}, {"k", 256}});
  CHECK(best.at("time_ms") == best_ms);
  CHECK(best.at("verified") == true);
  CHECK(json_of(run_tuner("best --precision 64 --json", db)).empty());

  const auto files =
      json_of(run_tuner("export --format clblast --json --output " + folder / "out", db))
          .at("files");
  REQUIRE(files.size() == 2);
  const auto device = json_of(run_tuner("devices --json")).back().at("index").dump();
  CHECK(Program({SIDE_BY_SIDE_PROGRAM, "check", device, "256", files[0], files[1]}).wait().out ==
        "right\n");
}

TEST_CASE_METHOD(User, "After kill -9 no worker is left, and no trial is lost or repeated") {
  const std::string flags = "-m 32 -n 256 -k 32 --precision 64 --strategy random --seed 1 ";
  Program doomed(tune(flags));
  REQUIRE(eventually([&] { return count("*") >= 11; }));
  const auto workers = children_of(doomed.pid());
  CHECK_FALSE(workers.empty());
  kill(doomed.pid(), SIGKILL);
  doomed.wait();
  for (const pid_t worker : workers) {
    CHECK(eventually(
        [&] { return tuner::process_state(worker) == 0 || tuner::process_state(worker) == 'Z'; }));
  }
  const auto before = count("*");

  const auto outcome = Program(tune(flags + "--evaluations 1000")).wait();
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  CHECK(count("*") == 16);
  CHECK(count("DISTINCT configuration") == 16);
  CHECK_THAT(outcome.out, has(std::to_string(before) + " stored ones") && has("end of the space"));
  CHECK_THAT(outcome.out, has("current") && has("GFLOPS") && has("spread") &&
                              has("tuner export --format clblast"));
  CHECK_THAT(outcome.err, has("searching ...\n") && !has("\r") && !has("\033"));
}

TEST_CASE_METHOD(
    User,
    "Two commands share a database and a device; a terminal shows progress; Ctrl-C exits 130") {
  int terminal = 0;
  int device = 0;
  REQUIRE(openpty(&terminal, &device, nullptr, nullptr, nullptr) == 0);
  Program watched(tune("-m 10 -n 500 -k 800 --budget 10m --jobs 1 --space wide --no-early-stop"),
                  {"TERM=xterm"}, [&] { dup2(device, STDERR_FILENO); });
  Program other(tune("-m 64 -n 64 -k 64 --budget 10m --jobs 1 --space wide"));
  close(device);

  std::string screen;
  std::array<char, 256> chunk{};
  while (screen.find("2 trials") == std::string::npos) {
    const auto got = read(terminal, chunk.data(), chunk.size());
    REQUIRE(got > 0);
    screen.append(chunk.data(), static_cast<std::size_t>(got));
  }
  CHECK_THAT(screen, has("\r\033[K1 trial, 0 failed, ") && has(" s left, best "));
  CHECK(eventually([&] { return count("DISTINCT run_id") == 2; }));
  for (auto* program : {&watched, &other}) {
    kill(program->pid(), SIGINT);
    CHECK(program->wait().status == 130);
  }
  close(terminal);
  CHECK(json_of(run_tuner("best --json", db)).empty());
}

TEST_CASE_METHOD(User, "A hopeless job exits 1, names device and cause, and exports nothing") {
  const auto [setting, flags, cause] =
      GENERATE(std::tuple("CLBLAST_BUILD_OPTIONS=-Dreal=(", "--evaluations 2", "build failed"),
               std::tuple("POCL_MAX_WORK_GROUP_SIZE=1", "--evaluations 2", "work-groups of 1"),
               std::tuple("A=1", "--budget 0.1s", "give --budget"));
  const auto outcome =
      Program(tune(flags + (" -m 64 -n 64 -k 64 --output " + folder / "out")), {setting}).wait();
  CHECK(outcome.status == 1);
  const std::string device = json_of(run_tuner("devices --json")).back().at("name");
  CHECK_THAT(outcome.err, has("cannot tune xgemm on " + device) && has(cause));
  CHECK_FALSE(std::filesystem::exists(folder / "out"));
}

TEST_CASE_METHOD(User, "The first trial is a starting point, unless the run is cold") {
  const auto starts = folder / "starts.json";
  tuner::write_file(starts,
                    R"([{"when": "is_cpu", "parameters": ["KWG=32 KWI=2 NWG=32 VWM=16"]}])");
  const auto first_trial = [&](const std::string& flags) {
    std::filesystem::remove(db[1]);
    Program program(tune("-m 64 -n 64 -k 64 --jobs 1 --seed 1 " + flags));
    REQUIRE(eventually([&] { return count("*") > 0; }));
    kill(program.pid(), SIGINT);
    program.wait();
    return count(
        "CASE WHEN sequence = 1 AND configuration LIKE '%G\":32,\"KWI\":2%NWG\":32%VWM\":16%' THEN "
        "1 END");
  };
  CHECK(first_trial("--starts " + starts) == 1);
  CHECK(first_trial("--cold") == 0);
}

TEST_CASE_METHOD(User, "The baseline's compile never comes from the driver's cache") {
  const auto programs_after_a_run = [&] {
    std::filesystem::remove(db[1]);
    const auto command =
        tuner_command("--kernel xaxpy -n 4096 --evaluations 1 --jobs 1 --seed 1", db);
    REQUIRE(Program(command, {"POCL_CACHE_DIR=" + folder / "cache"}).wait().status == 0);
    return std::ranges::count_if(
        std::filesystem::recursive_directory_iterator(folder / "cache"),
        [](const auto& entry) { return entry.path().filename() == "program.bc"; });
  };
  const auto first = programs_after_a_run();
  CHECK(programs_after_a_run() > first);
}

TEST_CASE_METHOD(User, "A search in which no candidate builds exits 1, and names the cause") {
  tuner::write_file(folder / "k.cl",
                    "#if A\n#error refused\n#endif\n"
                    "__kernel void k(__global int* y) { y[get_global_id(0)] = get_global_id(0); }");
  tuner::write_file(folder / "k.json", R"({"ConfigurationSpace": {"TuningParameters":
    [{"Name": "A", "Type": "int", "Values": "[0, 1, 2]", "Default": 0}]},
    "KernelSpecification": {"Language": "OpenCL", "KernelName": "k", "KernelFile": "k.cl",
    "GlobalSizeType": "OpenCL", "GlobalSize": {"X": "64"}, "LocalSize": {"X": "1"}, "Arguments":
    [{"Name": "y", "Type": "int32", "MemoryType": "Vector", "Size": 64, "FillType": "Constant",
      "FillValue": 0, "AccessType": "WriteOnly"}]}})");
  for (int again = 0; again < 2; ++again) {
    const auto outcome = run_tuner("--kernel " + folder / "k.json", db);
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.out,
               has("2 of 2 candidates failed") && has("refused") && !has("No improvement"));
  }
}

TEST_CASE("CLBlast's kernels are tuned and verified in half precision", "[optional][half]") {
  if (!first_device().has_extension("cl_khr_fp16")) return skip("the device lacks cl_khr_fp16");
  const auto outcome = run_tuner(
      "--kernel xgemm_direct,xaxpy,xdot,xgemv,transpose --precision 16 -m 256 -n 256 -k 64 "
      "--evaluations 2 --json");
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  const auto summaries = Json::parse(outcome.out);
  CHECK(summaries.size() == 5);
  for (const auto& summary : summaries) {
    CHECK(summary.at("precision") == 16);
    CHECK(summary.at("evaluated") == 2);
    CHECK(summary.at("baseline").at("time_ms").is_number());
  }
}
