// The solver suites, through a client that factorises on the host.
#include <csignal>

#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/json.hpp"

using namespace tests;
using tuner::Json;

namespace {

// The name would do harm in a shell.
struct Client {
  Client() { std::filesystem::create_symlink(SOLVER_CLIENT, path); }

  [[nodiscard]] Outcome run(const std::string& line, const std::string& fault = "") const {
    return run_tuner("bench " + line + " --exe", {path}, {"SOLVER_FAULT=" + fault});
  }

  Scratch folder;
  std::string path = folder / "my client; $(false)";
};

}  // namespace

TEST_CASE_METHOD(Client, "Each suite runs in each precision, and all find one determinant") {
  std::vector<double> found;
  for (const std::string suite : {"getrf", "getri", "geqrf"}) {
    for (const std::string form : {"", "_strided_batched"}) {
      const auto outcome = run(suite + form + " --size 5 --trials 1 --json");
      REQUIRE(outcome.status == 0);
      const auto report = Json::parse(outcome.out);
      for (const auto& item : report.at("cases"))
        found.push_back(item.at("results").at("client").at("results").at("log_det"));
    }
  }
  REQUIRE(found.size() == 40);
  for (const double each : found) CHECK(each == Approx(found.front()).epsilon(1e-4));
}

TEST_CASE_METHOD(Client, "Columns that differ between functions all arrive, under one header") {
  const auto out = run("getrf --precision d --size 4,6").out;
  CHECK(
      out.starts_with("function,precision,m,lda,strideP,gpu_time_us,log_det,note\ngetrf,d,4,4,4,"));
  CHECK_THAT(out, has("\ngetrf_npvt,d,6,6,,") && has(",\"'=1,2\"\n"));
  CHECK(std::ranges::count(out, '\n') == 5);
}

TEST_CASE_METHOD(Client,
                 "A client that fails, hangs or prints nonsense is reported, and the rest runs") {
  const auto [fault, message] = GENERATE(table<std::string, std::string>(
      {{"fails", "exit status 3; its standard error: the matrix is sad"},
       {"hangs", "no result within 1 s"},
       {"babbles", "printed no block"}}));
  const auto outcome = run("getrf --precision s --size 4 --case-limit 1 --ci", "getrf " + fault);
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, has(message));
  CHECK(outcome.out.starts_with(
      "&&&& RUNNING bench\n&&&& FAILED getrf___s___m_4\n&&&& PERF getrf_npvt___s___m_4 0.0"));
  CHECK(outcome.out.ends_with(" -sec\n"));
}

TEST_CASE_METHOD(Client, "Rows are in the file while a client hangs, and Ctrl-C ends both") {
  Program bench(
      tuner_command("bench getrf --size 4 --exe", {path, "--output", folder / "rows.csv"}),
      {"SOLVER_FAULT=getrf_npvt hangs"});
  REQUIRE(eventually([&] {
    return std::filesystem::exists(folder / "rows.csv") && !children_of(bench.pid()).empty();
  }));
  CHECK_THAT(tuner::read_file(folder / "rows.csv"), has("\ngetrf,s,4,"));
  const auto client = children_of(bench.pid()).front();
  kill(bench.pid(), SIGINT);
  CHECK(bench.wait().status == 130);
  CHECK(kill(client, 0) != 0);
}

TEST_CASE_METHOD(Client,
                 "CI mode runs the largest size of a range that is in time, and every shape") {
  tuner::write_file(folder / "mine.json",
                    R"({"runner": "client", "groups": [{"functions": "geqrf", "size": "m",
      "ranges": {"sizes": [2, 4, 8, 3000]}, "shapes": ["m=3"]}]})");
  const auto outcome = run(folder / "mine.json --ci --case-limit 1");
  CHECK(outcome.status == 0);
  CHECK(std::ranges::count(outcome.out, '\n') == 4);
  CHECK_THAT(outcome.out, has("PERF geqrf___s___m_8 ") && has("PERF geqrf___s___m_3 ") &&
                              has("&&&& PASSED bench\n"));
}
