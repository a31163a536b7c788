// The native kernels through the commands.
#include "tests/support/catch.hpp"
#include "tests/support/context.hpp"
#include "tests/support/program.hpp"
#include "tools/app/export/native_export.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/json.hpp"

using namespace tests;
using tuner::Json;

namespace {

struct Folder {
  [[nodiscard]] Outcome run(const std::string& line, Words more = {}) const {
    more.insert(more.end(), {"--db", folder / "results.db"});
    return run_tuner(line, more);
  }

  [[nodiscard]] Json json(const std::string& line, Words more = {}) const {
    more.emplace_back("--json");
    const auto outcome = run(line, more);
    INFO(outcome.err);
    REQUIRE(outcome.status == 0);
    return Json::parse(outcome.out);
  }

  // It starts in the folder, with the examples' folder as $1.
  [[nodiscard]] std::string shell(const std::string& script) const {
    const auto outcome = Program({"/bin/sh", "-ec", "cd \"$0\"; " + script, folder / "",
                                  std::string(SOURCE_FOLDER) + "/configs/examples"})
                             .wait();
    INFO(outcome.err << outcome.out);
    REQUIRE(outcome.status == 0);
    return outcome.out;
  }

  // As if that set had won, in single precision.
  void export_set(const std::string& kernel, const std::string& sizes,
                  const std::string& set) const {
    tuner::db::Winner winner;
    winner.subject.problem = {kernel, tuner::Precision::f32, tuner::parse_assignments(sizes)};
    winner.standing.configuration = tuner::parse_assignments(set);
    tuner::write_file(folder / (kernel + "_tuned.h"), tuner::app::native_export(winner));
  }

  // For a program of the exported kernel `k`, with a `queue`, and `buffer(data, bytes)`.
  [[nodiscard]] std::string use(const std::string& kernel, const std::string& body) const {
    tuner::write_file(folder / "use.cpp",
                      "#define CL_TARGET_OPENCL_VERSION 120\n#include \"" + kernel + R"(_tuned.h"
      #include <fstream>
      #include <iostream>
      #include <sstream>
      int main(int, char** words) {
        cl_platform_id platform;
        cl_device_id device;
        clGetPlatformIDs(1, &platform, 0);
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, 0);
        auto context = clCreateContext(0, 1, &device, 0, 0, 0);
        auto queue = clCreateCommandQueue(context, device, 0, 0);
        auto buffer = [&](void* data, size_t bytes) { return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, data, 0); };
        std::stringstream text;
        text << std::ifstream(words[1]).rdbuf();
        tuned_)" + kernel +
                          " k;\n if (tuned_" + kernel +
                          "_create(&k, context, device, text.str().c_str())) return 1;\n" + body +
                          "}");
    return shell("c++ -Wall -Wextra -Werror use.cpp -lOpenCL; ./a.out " + kernel + "_tuned.h");
  }

  Scratch folder;
};

}  // namespace

TEST_CASE_METHOD(Folder,
                 "gemm is tuned, verified and benchmarked, and the example runs its export") {
  tuner::write_file(folder / "split.json", R"({"parameters": {"SPLIT_K": [3]}})");
  const auto tuned = json("--kernel gemm -m 300 -n 200 -k 400 --evaluations 1 --space",
                          {folder / "split.json", "--output", folder / ""});
  CHECK(tuned.at("failed") == 0);
  CHECK(json("verify --all").at(0).at("verified") == true);
  CHECK(json("best --kernel gemm --trans-a n").at(0).at("problem").at("k") == 400);
  CHECK(run("export --format clblast --output", {folder / "files"}).status == 1);
  CHECK_THAT(shell("cc -std=c99 -Wall -Wextra -Werror -I. \"$1/use_gemm.c\" -lOpenCL -lm; ./a.out "
                   "gemm_tuned.h"),
             has("and 0 elements differ"));
}

TEST_CASE_METHOD(Folder,
                 "A workload's Gemm shapes become problems of gemm, in column-major terms") {
  tuner::write_file(
      folder / "calls.csv",
      "routine,m,n,k,layout,trans_a\ngemm,20,30,40,row,T\ngemm,30,20,40,row,T\naxpy,,9,,,\n");
  const auto tuned = json("tune --kernel gemm --evaluations 1 --workload", {folder / "calls.csv"});
  CHECK(tuned.size() == 2);
  CHECK(json("best -m 30 -n 20 --trans-a N --trans-b T").size() == 1);
  CHECK(run("export --format opencl --output -").status == 2);
}

TEST_CASE_METHOD(Folder, "An exported gemm sums half precision in float, and takes batches") {
  REQUIRE(
      run("--kernel gemm --precision 16 -m 64 -n 64 -k 64 --evaluations 1 --output", {folder / ""})
          .status == 0);
  // In half precision, a sum of ones would stop at 2048.
  CHECK(use("gemm", R"(
    static cl_half ones[8192], sums[2];
    for (auto& one : ones) one = 0x3c00;
    cl_mem in = buffer(ones, sizeof ones), out = buffer(sums, sizeof sums);
    if (tuned_gemm_run_batched(&k, queue, 1, 1, 8192, 1, in, 0, 1, in, 0, 8192, 0, out, 0, 1, 0, 0, 1, 2)) return 1;
    if (tuned_gemm_run(&k, queue, 1, 1, 8192, 1, in, 1, 1, in, 0, 8192, 0, out, 0, 1) != CL_INVALID_BUFFER_SIZE) return 1;
    clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof sums, sums, 0, 0, 0);
    std::cout << std::hex << sums[0] << " " << sums[1];)") == "7000 7000");
}

TEST_CASE_METHOD(Folder,
                 "A gemm winner of release 1.0.0, which lacks two parameters, is exported") {
  tuner::db::Winner winner;
  winner.subject = {.device = first_device(),
                    .problem = {"gemm", tuner::Precision::f32,
                                tuner::parse_assignments("m=300 n=200 k=400 trans_a=N trans_b=N")}};
  winner.standing.configuration = tuner::parse_assignments(
      "TILE_M=80 TILE_N=48 TILE_K=64 ITEM_M=16 ITEM_N=6 VECTOR_M=8 VECTOR_N=1 LOAD_A=8 LOAD_B=8 "
      "LANES_M=1 UNROLL=4 BUFFERS=1 SPLIT_K=2");
  tuner::write_file(folder / "gemm_tuned.h", tuner::app::native_export(winner));
  CHECK_THAT(shell("cc -I. \"$1/use_gemm.c\" -lOpenCL -lm; ./a.out gemm_tuned.h"),
             has("and 0 elements differ"));
}

TEST_CASE_METHOD(Folder, "An exported solver's loops of launches invert a matrix") {
  REQUIRE(
      run("--kernel getri -n 40 --batch_num 2 --evaluations 1 --output", {folder / ""}).status ==
      0);
  // Ones in U give -1 above the diagonal of the inverse, and 0 further up.
  CHECK(use("getri", R"(
    static float a[70][70];
    int pivots[70], info = -1;
    for (int c = 0; c < 70; ++c) for (int r = 0; r <= c; ++r) a[c][r] = 1, pivots[c] = c + 1;
    cl_mem matrix = buffer(a, sizeof a);
    if (tuned_getri_run(&k, queue, 70, 1, matrix, 69, 0, 0, 0) != CL_INVALID_VALUE) return 1;
    if (tuned_getri_run(&k, queue, 70, 1, matrix, 70, 0, buffer(pivots, sizeof pivots), buffer(&info, 4))) return 1;
    clEnqueueReadBuffer(queue, matrix, CL_TRUE, 0, sizeof a, a, 0, 0, 0);
    std::cout << a[69][69] << " " << a[69][68] << " " << a[64][63] << " " << a[69][0] + 5;)") ==
        "1 -1 -1 5");
}

TEST_CASE_METHOD(Folder, "An export for one size compiles without a warning, and refuses others") {
  export_set("getri", "n=3 batch_count=1", "REGISTERS=1 MATRICES=1 BLOCK=1 ITEMS=1 TILE=1 ITEM=1");
  CHECK(use("getri", R"(
    float a[16] = {};
    std::cout << (tuned_getri_run(&k, queue, 4, 1, buffer(a, sizeof a), 4, 0, 0, 0) == CL_INVALID_VALUE);)") ==
        "1");
}

TEST_CASE_METHOD(Folder, "An export in strips takes other sizes too, and NaNs spoil no pivot") {
  export_set("getrf", "m=40 n=40 batch_count=1",
             "REGISTERS=2 MATRICES=1 BLOCK=4 ITEMS=8 TILE=8 ITEM=2");
  // Ones on the other diagonal make the last row the first pivot. The second half is NaN.
  CHECK(use("getrf", R"(
    for (int n : {40, 50}) {
      static float a[50][50];
      int pivots[50], info = -1, strays = 0;
      for (int c = 0; c < n; ++c) for (int r = 0; r < n; ++r) a[c][r] = 2 * c >= n ? __builtin_nanf("") : r + c == n - 1;
      cl_mem found = buffer(pivots, sizeof pivots);
      if (tuned_getrf_run(&k, queue, n, n, 1, buffer(a, sizeof a), 50, 0, found, buffer(&info, 4))) return 1;
      clEnqueueReadBuffer(queue, found, CL_TRUE, 0, sizeof pivots, pivots, 0, 0, 0);
      for (int j = 0; j < n; ++j) strays += pivots[j] <= j || pivots[j] > n;
      std::cout << pivots[0] << " " << strays << " ";
    })") == "40 0 50 0 ");
}

TEST_CASE_METHOD(Folder, "An exported generator is set up once, and goes on from call to call") {
  REQUIRE(run("--kernel rng -n 9999 --engine LFSR113 --distribution uniform-uint --evaluations 1 "
              "--output",
              {folder / ""})
              .status == 0);
  CHECK(use("rng", R"(
    cl_uint word = 0;
    cl_mem out = buffer(&word, 4);
    if (tuned_rng_run(&k, queue, out, 0, 0, 1) != CL_INVALID_OPERATION) return 1;
    if (tuned_rng_set_up(&k, queue, out, 0, 0, 1)) return 1;
    for (int first = 0; first < 2; ++first) {
      tuned_rng_run(&k, queue, out, 0, first, 1);
      clEnqueueReadBuffer(queue, out, CL_TRUE, 0, 4, &word, 0, 0, 0);
      std::cout << word << " ";
    }
    if (tuned_rng_run(&k, queue, out, 0, 7, 1) != CL_INVALID_OPERATION) return 1;)") ==
        "3338197162 227261592 ");
}

TEST_CASE_METHOD(
    Folder, "Without a client, a solver suite runs ours and LAPACK, and skips what is too much") {
  const auto report = json(
      "bench getrf --precision s --size 9,6000,6100,2000000 --trials 1 --case-limit 0.2 --filter",
      {"getrf "});
  const auto& cases = report.at("cases");
  REQUIRE(cases.size() == 3);
  CHECK(cases[0].at("results").at("tuner").at("status") == "ok");
  CHECK(cases[0].at("results").at("lapack").at("status") == "ok");
  CHECK(cases[1].at("results").at("tuner").at("status") == "skipped");
  CHECK(cases[2].at("results").at("tuner").at("cause") == "a smaller case took too long");
  CHECK(report.at("skipped").at(0).at("name") == "getrf s m=2000000");
}

TEST_CASE_METHOD(Folder, "bench rng lists its cases, and takes its options") {
  CHECK(json("bench rng --list").size() == 25UL * 13);
  const auto report = json(
      "bench rng --byte-size 40004 --dimensions 3 --offset 5 --lambda 2,3.5 --trials 2 --filter",
      {"<sobol32,default,poisson"});
  REQUIRE(report.at("cases").size() == 2);
  const auto& last = report.at("cases").at(1);
  CHECK(last.at("name") == "device_generate<sobol32,default,poisson(lambda=3.5)>");
  const auto& cell = last.at("results").at("tuner");
  CHECK(cell.at("items_per_second").get<double>() * cell.at("time_ms").get<double>() ==
        Approx(9999e3));
  CHECK(cell.at("bytes_per_second").get<double>() ==
        Approx(4 * cell.at("items_per_second").get<double>()));
  CHECK_THAT(
      run("bench rng --host --size 1000 --format csv --filter xorwow,default,normal-half").out,
      has("host_items_per_second") && has(",xorwow,default,normal-half,"));
}

TEST_CASE_METHOD(Folder, "What the native kernels do not have is refused with its cause") {
  const auto [line, cause] = GENERATE(table<std::string, std::string>(
      {{"--kernel gemm --precision c", "has no gemm in precision 3232"},
       {"--kernel gemm --trans-a X", "one of N, T"},
       {"--kernel getrf --for-upstream", "for CLBlast's kernels"},
       {"space --kernel geqrf --space stock", "no stock space"},
       {"--kernel rng --engine dice", "philox4x32_10"},
       {"--kernel rng --distribution poisson --lambda nan", "above 0"},
       {"bench rng --dimensions 5000", "at most 3667"},
       {"bench rng --size 5 --byte-size 80", "one --size or one --byte-size"},
       {"bench blas --offset 1", "suite rng"}}));
  const auto outcome = run(line);
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, has(cause));
}

TEST_CASE_METHOD(
    Folder,
    "A generator's run is held only against one of its size, and a slowdown can be imported") {
  const std::string line = "bench rng --host --filter xorwow,default,normal-half --size ";
  auto report = json(line + "90000");
  CHECK_THAT(run(line + "1000 --against last").err, has("with these sizes"));
  auto& cell = report["cases"][0]["results"]["host"];
  cell["time_ms"] = 1e-6;
  tuner::write_file(folder / "fast.json", report.dump());
  CHECK(run(line + "1000 --against", {folder / "fast.json"}).status == 2);
  CHECK(run(line + "90000 --against", {folder / "fast.json"}).status == 1);
  REQUIRE(run("export --format json --output", {folder / "all.json"}).status == 0);
  CHECK(run_tuner("import --db", {folder / "other.db", folder / "all.json"}).status == 0);
}
