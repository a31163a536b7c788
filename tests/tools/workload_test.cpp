#include "tests/support/catch.hpp"
#include "tests/support/tuned.hpp"

using namespace tests;

TEST_CASE_METHOD(Results, "A program is traced, tuned and run, here and after a move") {
  const Words program{BLAS_USER_PROGRAM, "gemm=512,512,512", "gemm=8,8,4000", "axpy=4096"};
  const auto calls = folder / "calls.csv";
  REQUIRE(run("trace --output " + calls, program).status == 0);
  write("calls.csv", tuner::read_file(calls) + "trsv,32,col,N,,,100,,5\n");

  const auto tuned = json("tune --evaluations 8 --max-sets 1 --seed 1 --workload " + calls);
  CHECK(tuned.at("left_alone").at(0).at("routine") == "trsv");
  REQUIRE(tuned.at("shapes").size() == 3);
  // CLBlast's default path for this product takes several times as long as any tuned one.
  const auto& shapes = tuned.at("shapes");
  const auto large =
      std::ranges::find_if(shapes, [](const auto& shape) { return shape.value("m", 0) == 512; });
  REQUIRE(large != shapes.end());
  CHECK(large->at("set").is_number());
  CHECK(large->at("time_ms") < large->at("baseline_ms"));
  const auto gemm = tuned.at("families").at(1);
  REQUIRE(gemm.at("best_single_set") == tuned.at("sets").size() - 1);
  const auto applied = run("run --verbose", program);
  CHECK(applied.status == 0);
  CHECK_THAT(applied.err, has("applied xgemm"));
  CHECK(json("best").empty());
  CHECK(json("best --kernel workload").at(0).at("verified"));

  json("export --format json --output " + folder / "all.json");
  CHECK(Program({"/usr/bin/python3", "-m", "jsonschema", "-i", folder / "all.json",
                 std::string(SOURCE_FOLDER) + "/docs/results.schema.json"})
            .wait()
            .status == 0);
  const auto dispatch = json("best --kernel workload").at(0).at("lineup");
  database = folder / "other.db";
  json("import " + folder / "all.json");
  CHECK(json("best --kernel workload").at(0).at("lineup") == dispatch);
  CHECK_THAT(run("run --verbose", program).err, !has("applied"));
}

TEST_CASE_METHOD(Tuned, "An imported workload is applied once it is verified here") {
  const auto set = [](int size) {
    return tuner::parse_assignments(fmt::format("Xaxpy.VW=1 Xaxpy.WGS={} Xaxpy.WPT=1", size));
  };
  store_table("axpy", {.defaults = set(128),
                       .sets = {set(16)},
                       .calls = {{call("axpy n=4096"), 1, 0, 2, {1}, {1}}}});
  json("export --format json --output " + folder / "all.json");
  database = folder / "other.db";
  json("import " + folder / "all.json");
  CHECK_THAT(run("run", {BLAS_USER_PROGRAM, "axpy=4096"}).out, !has("/16"));
  json("verify --kernel workload");
  CHECK_THAT(run("run", {BLAS_USER_PROGRAM, "axpy=4096"}).out, has("/16"));
}

TEST_CASE_METHOD(Results, "A second run on a workload builds on the first one's trials") {
  const auto tune =
      "tune --evaluations 3 --workload " + write("calls.csv", "routine,m,n\ngemv,256,128\n");
  const auto first = json(tune);
  CHECK(first.at("evaluated") >= 3);
  CHECK(json(tune).at("reused") == first.at("evaluated"));
}

TEST_CASE_METHOD(Results, "Flags that make no sense with a workload are refused") {
  const auto calls = write("calls.csv", "m,n,k\n1,2,3\n");
  for (const char* flags : {"--kernel xgemm", "-m 4", "--max-sets 0", "--output x", "--fraction 2"})
    CHECK(run(fmt::format("tune {} --workload", flags), {calls}).status == 2);
  CHECK(run("--kernel xgemm --max-sets 2").status == 2);
}
