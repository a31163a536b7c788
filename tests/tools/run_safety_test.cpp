// A program that works without `run` and `trace` works with them.
#include "tests/support/catch.hpp"
#include "tests/support/tuned.hpp"

using namespace tests;
using tuner::parse_assignments;

TEST_CASE_METHOD(Running, "Zero-copy buffers get wide vectors only if they are aligned for them") {
  store("xgemm", "m=64 n=64 k=64", wide_xgemm_set(), 32);
  store("xaxpy", "n=4096", parse_assignments("VW=16 WGS=16 WPT=1"));
  const std::string kind = GENERATE("", ",sub");
  CHECK_THAT(launches("host=64" + kind + " gemm=64,64,64 axpy=4096"),
             has("Xgemm/2") && has("XaxpyFastest/16\n"));
  CHECK_THAT(launches("host=16" + kind + " gemm=64,64,64 axpy=4096"),
             has("XgemmDirect") && !has("Xgemm/") && !has("XaxpyFastest/16\n"));
}

TEST_CASE_METHOD(Running, "A repeated call loses its set once a buffer is not aligned") {
  store("xgemm", "m=64 n=64 k=64", wide_xgemm_set(), 32);
  const auto out = launches("gemm=64,64,64 gemm=64,64,64 gemm=64,64,64 host=4 gemm=64,64,64");
  CHECK_THAT(out.substr(out.rfind("Xgemm")), has("XgemmDirect"));
}

TEST_CASE_METHOD(Running, "What is kept between calls goes with the queue and the context") {
  store_gemm();
  const std::string calls = "gemm=64,64,64 gemm=64,64,64 gemm=64,64,64 ";
  const auto last_line = [](const std::string& out) { return out.substr(out.rfind("holders")); };
  const auto bare = shell(fmt::format("'{}' {}release", BLAS_USER_PROGRAM, calls)).out;
  CHECK(last_line(launches(calls + "release")) == last_line(bare));
}

TEST_CASE_METHOD(Running, "A stored set that is known to be wrong is not applied") {
  const auto [change, cause] =
      GENERATE(std::pair("GEMMK=1", "Syrk"), std::pair("KWG=2 VWM=4", "batched"),
               std::pair("KWI=3", "breaks the rule"));
  const auto set = tuner::overlay(xgemm_set(2), parse_assignments(change));
  if (GENERATE(false, true)) {
    store("xgemm", "m=64 n=64 k=64", set, 32);
  } else {
    const auto whole = tuner::kernels::clblast::with_table(gemm_set(2, 32), "Xgemm", set);
    store_table("gemm", {.defaults = gemm_set(1, default_threshold),
                         .sets = {whole},
                         .single_serves = {"gemm", "gemmbatched", "syrk"},
                         .calls = {{call("gemm m=64 n=64 k=64"), 1, 0, 30, {1}, {1}}}});
  }
  const auto outcome = user("gemm=64,64,64");
  CHECK_THAT(outcome.err, has("kept xgemm") && has(cause) && !has("applied"));
  CHECK(outcome.out.starts_with("XgemmDirect"));
}

TEST_CASE_METHOD(Running,
                 "A stored set of Gemv's that drops outputs is neither applied nor exported") {
  namespace clblast = tuner::kernels::clblast;
  const auto set = parse_assignments("VW2=8 WGS2=4 WPT2=8");
  store("xgemv_fast", "m=2048 n=2048", set);
  const auto own = clblast::default_parameters(device, precision, "XgemvFast");
  store_table("gemv", {.defaults = clblast::with_table({}, "XgemvFast", own),
                       .sets = {clblast::with_table({}, "XgemvFast", set)},
                       .single_serves = {"gemv"},
                       .calls = {{call("gemv m=64 n=64"), 1, 0, 30, {1}, {1}}}});
  CHECK_THAT(user("gemm=64,64,64").err,
             has("kept xgemv_fast") && has("kept xgemv for") && has("WPT2=1"));
  const auto files = run("export --format clblast --output", {folder / "files"});
  CHECK_THAT(files.err, has("Left out") && has("WPT2=1"));
}

TEST_CASE_METHOD(Running, "A buffer that is sized for a tuned shape serves an untuned one") {
  store_table("gemm", {.defaults = gemm_set(1, default_threshold),
                       .sets = {gemm_set(2, tuner::kernels::clblast::always_direct)},
                       .calls = {{call("gemm m=1024 n=1024 k=1024"), 1, 0, 30, {1}, {1}}}});
  CHECK_THAT(launches(fmt::format("size_for=1024,1024,1024 lend={0},{0},{0}", default_threshold)),
             has("Xgemm/"));
}

TEST_CASE_METHOD(Running, "The program's override of a table reaches a workload that lacks it") {
  store_table("gemm", {.defaults = gemm_set(1, default_threshold),
                       .sets = {gemm_set(2, 32)},
                       .calls = {{call("gemm m=64 n=48 k=64"), 1, 0, 30, {1}, {1}}}});
  const std::string expected = "TransposePadMatrix/2\nXgemm/2\n";
  CHECK(launches("transposer=2 gemm=64,48,64") == expected);
  CHECK(launches("gemm=64,48,64 transposer=2 gemm=64,48,64").ends_with(expected));
}

TEST_CASE_METHOD(Running, "Any number of stored calls leaves the environment small") {
  tuner::DispatchTable dispatch{.defaults = gemm_set(1, default_threshold),
                                .sets = {gemm_set(2, 32)}};
  const auto first = call("gemm m=64 n=64 k=64");
  for (std::int64_t more = 0; more < 12'000; ++more)
    dispatch.calls.push_back({tuner::overlay(first, {{"lda", 64 + more}}), 1, 0, 30, {1}, {1}});
  store_table("gemm", dispatch);
  CHECK(run("run env").out.size() < shell("env").out.size() + 1000);

  // Python closes the descriptors that a child would inherit.
  const auto* script = "import subprocess, sys; subprocess.run(sys.argv[1:])";
  CHECK_THAT(run("run -- /usr/bin/python3 -c", {script, BLAS_USER_PROGRAM, "gemm=64,64,64"}).out,
             has("Xgemm/2"));
}

TEST_CASE_METHOD(Running, "A program that was built with AddressSanitizer runs, and is served") {
  store("xaxpy", "n=4096", parse_assignments("VW=1 WGS=16 WPT=1"));
  store_gemm();
  write("user.cpp", R"(#include <clblast.h>
#include <cstdio>
int main() {
  cl_platform_id platform;
  cl_device_id device;
  clGetPlatformIDs(1, &platform, nullptr);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  std::unordered_map<std::string, size_t> set;
  clblast::RetrieveParameters(device, "Xaxpy", clblast::Precision::kSingle, set);
  std::printf("WGS=%zu\n", set["WGS"]);
})");
  const auto outcome = shell(fmt::format(
      "g++ -fsanitize=address -DCL_TARGET_OPENCL_VERSION=120 user.cpp -lclblast -lOpenCL; "
      "export ASAN_OPTIONS=detect_leaks=0; '{0}' run ./a.out; '{0}' trace --output c.csv ./a.out",
      TUNER_PROGRAM));
  INFO(outcome.err);
  CHECK(outcome.status == 0);
  CHECK(outcome.out.starts_with("WGS=16\nWGS="));
}

TEST_CASE_METHOD(Running, "A plug-in gets the C++ runtime that it brings") {
  store_axpy();
  write("runtime.c", "int newer(void) { return 7; }");
  write("plugin.c", "int newer(void); int answer(void) { return newer(); }");
  write("host.c", R"(#include <dlfcn.h>
int main(void) {
  void* plugin = dlopen("./plugin.so", RTLD_NOW);
  return plugin ? ((int (*)(void))dlsym(plugin, "answer"))() : 1;
})");
  REQUIRE(shell("gcc -shared -fPIC runtime.c -Wl,-soname,libstdc++.so.6 -o libstdc++.so.6; "
                "gcc -shared -fPIC plugin.c ./libstdc++.so.6 -Wl,-rpath,$PWD -o plugin.so; "
                "gcc host.c -ldl")
              .status == 0);
  for (const char* command : {"run", "trace --output calls.csv"})
    CHECK(shell(fmt::format("'{}' {} ./a.out", TUNER_PROGRAM, command)).status == 7);
}

TEST_CASE_METHOD(Running, "A trace needs no room for temporary files") {
  const auto outcome = shell(
      fmt::format("TMPDIR=/dev/full '{}' trace --output calls.csv env -u TMPDIR '{}' axpy=100",
                  TUNER_PROGRAM, BLAS_USER_PROGRAM));
  CHECK(outcome.status == 0);
  CHECK_THAT(tuner::read_file(folder / "calls.csv"), has("axpy,32,,,,,100,"));
}

TEST_CASE_METHOD(Running,
                 "A program whose releases cannot be seen keeps only a few contexts alive") {
  store_gemm();
  const auto out = launches("binaries unseen_contexts=160");
  const auto held = std::stoi(out.substr(out.rfind("held ") + 5));
  CHECK(held > 0);  // or else the releases were seen after all
  CHECK(held <= 8);
}
