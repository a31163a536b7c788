// The exports for those who ship a program: the header and the patch.
#include "tests/support/catch.hpp"
#include "tests/support/tuned.hpp"
#include "tools/app/dispatch/table_rules.hpp"

using namespace tests;

namespace {

// It stands in for the library's function, to show each override.
constexpr const char* header_user = R"(
#include <stdio.h>

#include "tuned.h"
CLBlastStatusCode CLBlastOverrideParameters(cl_device_id device, const char* table, CLBlastPrecision precision,
                                            size_t count, const char** names, const size_t* values) {
  size_t i;
  for (i = 0; i < count && device && precision == 32; ++i) {
    if (!strcmp(names[i], "MWG") || !strcmp(names[i], "WGS") || count == 1) printf("%s=%d ", table, (int)values[i]);
  }
  return CLBlastSuccess;
}
static void step(tuner_state* state, const char* routine, size_t m, size_t k) {
  tuner_select(state, routine, CLBlastPrecisionSingle, CLBlastLayoutColMajor, CLBlastTransposeNo, CLBlastTransposeNo, m, m, k);
  printf("| ");
}
int main(void) {
  cl_platform_id platform;
  cl_device_id device;
  tuner_state state;
  clGetPlatformIDs(1, &platform, 0);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, 0);
  tuner_apply_with(&state, device, TUNER_ALIGNED_BUFFERS);
  printf("| ");
  step(&state, "gemm", 64, 64);
  step(&state, "gemm", 128, 128);
  step(&state, "gemm", 96, 96);
  step(&state, "axpy", 96, 96);
  step(&state, "symm", 96, 96);
  step(&state, "gemm", 8, 50000);
  return 0;
})";

const std::string hostile_name = "A \"card\" */ ?\?/ \\ @ROWS@ é\n#error";

std::string table_row(const std::string& name, const std::string& values) {
  return fmt::format(
      "          {{ Name{{\"{:50}\"}}, Params{{ {}, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0 }} }},\n",
      name, values);
}

struct Shipping : Tuned {
  std::string use_header() const {
    json("export --format header --output " + folder / "tuned.h");
    write("user.c", header_user);
    const auto outcome = shell(
        "flags='-Wall -Wextra -Wpedantic -Wconversion -Werror -DCL_TARGET_OPENCL_VERSION=120 "
        "user.c -lclblast -lOpenCL'; "
        "gcc -std=c99 $flags -o as_c; g++ -std=c++11 $flags -o as_cpp; test \"$(./as_c)\" = "
        "\"$(./as_cpp)\"; ./as_c");
    INFO(outcome.err);
    REQUIRE(outcome.status == 0);
    return outcome.out;
  }

  void store_axpy_for(const std::string& name, const std::string& vendor,
                      const std::string& architecture) {
    device = {.name = name, .vendor = vendor, .type = "GPU", .nvidia_sm = architecture};
    store_axpy();
  }
};

}  // namespace

TEST_CASE_METHOD(Shipping,
                 "The header applies the sets of the device and of the shape, and repeats none") {
  store_axpy();
  store_workload();
  store_axpy_for(hostile_name, "V", "");
  CHECK(
      use_header() ==
      fmt::format(
          "Xaxpy=16 GemmRoutine={0} Xgemm=32 | GemmRoutine=32 Xgemm=16 | | Xgemm=32 | Xaxpy={1} | "
          "GemmRoutine={0} Xgemm=32 | | ",
          default_threshold,
          tuner::integer(tuner::kernels::clblast::default_parameters(device, precision, "Xaxpy"),
                         "WGS")));
}

TEST_CASE_METHOD(Shipping, "The header leaves an unknown device alone") {
  store_axpy_for(device.model_name().substr(0, 5), "V", "");
  CHECK(use_header() == "| | | | | | | ");
}

TEST_CASE("In the header a call changes its set only if that pays for the overrides") {
  tuner::DispatchTable dispatch{.defaults = gemm_set(1, 896),
                                .sets = {gemm_set(2, 32), gemm_set(4, 32)},
                                .single_serves = {"gemm"},
                                .calls = {{call("gemm m=96 n=96 k=96"), 1, 1, 30, {3, 1}, {3, 1}}},
                                .switch_ms = 0.9};
  using tuner::app::Consumer;
  CHECK(set_for(dispatch, dispatch.calls[0], Consumer::header) == 1);
  dispatch.switch_ms = 15;
  CHECK(set_for(dispatch, dispatch.calls[0], Consumer::header) == tuner::default_set);
  CHECK(set_for(dispatch, dispatch.calls[0], Consumer::run) == 1);
}

TEST_CASE_METHOD(Shipping, "A set that is wrong in older releases needs a minimum version") {
  store_axpy();
  store("xgemm", "m=64 n=64 k=64",
        tuner::overlay(xgemm_set(2), tuner::parse_assignments("GEMMK=1 NWG=32")), 32);
  for (const char* flags : {"", "--min-clblast 1.6.2", "--min-clblast 1.6"}) {
    const auto outcome = run(std::string("export --format header --output - ") + flags);
    CHECK_THAT(outcome.out, has("Xaxpy") && !has("GEMMK") && !has("GemmRoutine"));
    CHECK_THAT(outcome.err, has("before 1.6.3"));
  }
  CHECK_THAT(run("export --format header --output - --min-clblast 1.10.0").out, has("GEMMK"));
  CHECK(run("export --format header --output - --min-clblast new").status == 2);
}

TEST_CASE_METHOD(Shipping, "The patch changes only the tuned devices' rows") {
  const std::string table = "source/src/database/kernels/xaxpy/xaxpy_32.hpp";
  const std::string head =
      "const DatabaseEntry XaxpySingle = {\n  \"Xaxpy\", Precision::kSingle, {\"VW\", \"WGS\", "
      "\"WPT\"}, {\n"
      "    { // NVIDIA GPUs\n      kDeviceTypeGPU, \"NVIDIA\", {\n";
  const std::string block = "        { \"SM8.0\", {\n";
  const std::string closing = table_row("Other", "2, 64, 2") + "        } },\n      }\n    },\n";
  const std::string tail = "    { // Default\n    },\n  }\n};\n\n// end\n";
  write(
      "source/CMakeLists.txt",
      "set(clblast_VERSION_MAJOR 1)\nset(clblast_VERSION_MINOR 7)\nset(clblast_VERSION_PATCH 0)\n");
  write(table, head + block + table_row("Known", "4, 64, 1") + closing + tail);
  store_axpy_for("Known", "NVIDIA Corporation", "SM8.0");
  store_axpy_for("New", "NVIDIA Corporation", "SM8.0");
  store_axpy_for("Newer", "NVIDIA Corporation", "SM9.0");
  store_axpy_for("Strange", "A \"vendor\"", "");

  const auto export_patch =
      "export --format patch --output " + folder / "tuned.patch" + " --source ";
  json(export_patch + folder / "source");
  REQUIRE(shell("cd source; patch -p1 --fuzz=0 <../tuned.patch").status == 0);
  const auto row = [](const char* name) { return table_row(name, "1, 16, 1"); };
  CHECK(tuner::read_file(folder / table) ==
        head + "        { \"SM9.0\", {\n" + row("Newer") + "        } },\n" + block + row("New") +
            row("Known") + closing +
            "    {\n      kDeviceTypeGPU, \"A \\042vendor\\042\", {\n        { \"default\", {\n" +
            row("Strange") + "        } },\n      }\n    },\n" + tail);
  CHECK_THAT(run(export_patch + folder / "source").err, has("nothing to export"));
  CHECK(run(export_patch + folder / "elsewhere").status == 2);
}
