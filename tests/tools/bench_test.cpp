// The BLAS suite and a user's kernel, on the device.
#include "tests/support/own_kernel.hpp"
#include "tests/support/tuned.hpp"
#include "tools/app/programs/run_plan.hpp"
#include "tools/app/suites/against.hpp"

using namespace tests;
using tuner::Json;

TEST_CASE("The suites have the sizes of their models") {
  const auto names = [](const std::string& line) {
    return Json::parse(run_tuner("bench --list --json " + line).out);
  };
  CHECK(names("").size() == 8);
  CHECK(names("blas").size() == 50 + 50 + 6 + 17);
  CHECK(names("blas").front() == "axpy s n=1024");
  CHECK(names("blas --filter k=32000$|^gemm.*k=32000").size() == 2);
  CHECK(names("getrf --precision d").size() == 2UL * (8 + 6 + 28 + 16 + 17));
  CHECK(names("getri_strided_batched --precision z --exe /opt/rocsolver-bench").back() ==
        "getri_npvt_strided_batched z n=224 batch_count=2500");
  CHECK(names("geqrf_strided_batched --precision s --size 300") ==
        Json{"geqrf_strided_batched s m=300 batch_count=1000"});
  for (const auto* line : {"nothing", "blas --filter (", "blas --filter zzz",
                           "getrf --lapack nothing", "blas --against none", "blas --trials 0"})
    CHECK(run_tuner(std::string("bench ") + line).status == 2);
}

TEST_CASE_METHOD(Tuned, "Every library's column is timed and checked") {
  store_axpy();
  const auto outcome =
      run_tuner("bench blas --size 48 --precision s,z --trials 2 --json --db", {database});
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  const auto report = Json::parse(outcome.out);
  REQUIRE(report.at("cases").size() == 8);
  for (const auto& item : report.at("cases")) {
    for (const auto* column : {"clblast", "tuned", "cblas"})
      CHECK(item.at("results").at(column).at("time_ms") > 0);
  }
  const auto axpy = report.at("cases").at(0).at("results").at("tuned");
  CHECK(axpy.at("figure").get<double>() ==
        Approx(3 * 48 * 4 / 1e6 / axpy.at("time_ms").get<double>()));
  CHECK_THAT(run_tuner("bench blas --size 48 --filter dot --db", {database}).out,
             has(" *") && has("geometric mean, dot s"));
}

TEST_CASE("A peer that computes wrongly fails") {
  const Scratch folder;
  tuner::write_file(folder / "lazy.c", "void cblas_sgemm(void) {} void cblas_saxpy(void) {}");
  REQUIRE(Program({"/usr/bin/cc", "-shared", "-o", folder / "lazy.so", folder / "lazy.c"})
              .wait()
              .status == 0);
  const auto outcome =
      run_tuner("bench blas --size 64 --filter axpy --ci --cblas", {folder / "lazy.so"});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.out, has("&&&& PERF axpy___s___n_64___tuned ") &&
                              has("&&&& FAILED axpy___s___n_64___cblas\n") && !has("PASSED"));
}

TEST_CASE_METHOD(Tuned, "The tuned column has the set that run would apply") {
  store_workload();
  const auto targets = tuner::app::targets_on_this_machine(
      context(), tuner::db::Database(database, tuner::db::Access::read));
  const auto set_for = [&](const std::string& shape) {
    return tuner::app::set_under_run(targets, {device, software, {}}, call("gemm " + shape));
  };
  CHECK(std::ranges::includes(set_for("m=96 n=96 k=96"), gemm_set(4, 32)));
  CHECK(std::ranges::includes(set_for("m=128 n=128 k=128"), gemm_set(2, 32)));
  CHECK(set_for("m=80 n=80 k=80").empty());
  CHECK(set_for("m=2 n=2 k=50000").empty());
}

TEST_CASE("A slowdown exceeds both the threshold and the noise") {
  using tuner::app::bench::is_slowdown;
  CHECK(is_slowdown({1, 0.01}, {1.2, 0.01}, 0.1, 0.005));
  CHECK_FALSE(is_slowdown({1, 0.01}, {1.09, 0.01}, 0.1, 0.005));
  CHECK_FALSE(is_slowdown({1, 0.1}, {1.2, 0.01}, 0.1, 0.005));
  CHECK(is_slowdown({1, 0.01}, {1000, 0.6}, 0.1, 0.005));
  CHECK_FALSE(is_slowdown({0.01, 0}, {0.013, 0}, 0.1, 0.005));
}

TEST_CASE_METHOD(OwnKernel,
                 "A kernel that an edit has made slower is caught, against any kind of record") {
  write_source();
  tuner::write_file(path, problem.dump());
  const auto bench = [&](const Words& more) {
    Words words{path, "--db", database};
    words.insert(words.end(), more.begin(), more.end());
    return run_tuner("bench", words);
  };
  const auto first = bench({"--json", "--output", folder / "first.csv"});
  REQUIRE(first.status == 0);
  tuner::write_file(folder / "first.json", first.out);
  REQUIRE(
      run_tuner("export --format json --db", {database, "--output", folder / "all.json"}).status ==
      0);
  auto exported = tuner::read_file(folder / "first.csv");  // as a German spreadsheet saves it
  std::ranges::replace(exported, ',', ';');
  std::ranges::replace(exported, '.', ',');
  tuner::write_file(folder / "commas.csv", exported);
  write_source("for (volatile int n = 0; n < 20000; ++n) {} y[i] += x[i];");
  const std::string id = Json::parse(first.out).at("run");
  for (const auto& run :
       {std::string("last"), id.substr(0, 8), folder / "first.csv", folder / "commas.csv",
        folder / "first.json", folder / "all.json", std::string("last")}) {
    const auto outcome = bench({"--against", run});
    INFO(run << outcome.err);
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.out, has("1 of 1 got slower"));
  }
  REQUIRE(bench({}).status == 0);
  write_source();  // far quicker than that, whatever else the machine does
  CHECK(bench({"--against", "last"}).status == 0);
}
