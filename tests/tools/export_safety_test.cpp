// No default export makes a call wrong, or crashes it, that is right without.
#include "db/finalists.hpp"
#include "kernels/clblast/defaults.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/tuned.hpp"
#include "tuner/core/text.hpp"

using namespace tests;
using tuner::parse_assignments;

namespace {

// The lines of the library's compile.cpp that the patch looks for, in a program that runs a kernel
// of wide vectors on memory that is aligned for single numbers only.
constexpr const char* compile_and_run =
    R"cpp(#include <vector>
#include <string>
#include <CL/cl.h>
          struct {
            bool IsCPU() const { return true; }
          } device;
          alignas(128) float memory[33] = {0, 21};
          int main() {
            std::string header_string =
                "typedef float real; typedef float2 real2; typedef float4 real4;"
                "typedef float8 real8; typedef float16 real16;";
            std::string source_string =
                "typedef real16 realV; __kernel void Add(__global realV* y, "
                "const __global realV* restrict x) { y[1] += x[0] + x[0]; }";
            auto kernel_string = header_string + source_string;
            auto context = clCreateContextFromType(0, CL_DEVICE_TYPE_CPU, 0, 0, 0);
            cl_device_id id;
            clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof id, &id, 0);
            const char* text = kernel_string.c_str();
            auto program = clCreateProgramWithSource(context, 1, &text, 0, 0);
            clBuildProgram(program, 1, &id, "", 0, 0);
            auto kernel = clCreateKernel(program, "Add", 0);
            auto buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 128, memory + 1, 0);
            for (int i : {0, 1}) clSetKernelArg(kernel, i, sizeof buffer, &buffer);
            auto queue = clCreateCommandQueue(context, id, 0, 0);
            clEnqueueTask(queue, kernel, 0, 0, 0);
            clFinish(queue);
            return memory[17];
          }
    )cpp";

struct Exporting : Tuned {
  Outcome header_user(const std::string& steps) const {
    if (!std::filesystem::exists(folder / "a.out")) {
      json("export --format header --output " + folder / "tuned.h");
      REQUIRE(shell(fmt::format("gcc -DCL_TARGET_OPENCL_VERSION=120 -I. "
                                "'{}/tests/programs/header_user.c' -lclblast -lOpenCL -ldl",
                                SOURCE_FOLDER))
                  .status == 0);
    }
    return shell("./a.out " + steps);
  }

  std::string launches(const std::string& steps) const {
    const auto outcome = header_user(steps);
    INFO(steps << ": " << outcome.out);
    REQUIRE(outcome.status == 0);
    return outcome.out;
  }

  // A winner with tiles of 16 and a lower threshold, and a slower finalist with the defaults'
  // tiles.
  void store_final(const tuner::NamedValues& settings = {}) const {
    tuner::db::Database opened(database, tuner::db::Access::write);
    const tuner::Problem problem{"xgemm", precision, parse_assignments("m=64 n=64 k=64")};
    tuner::db::RunRecord record(opened, {"tune", {device, software, problem}, settings});
    const auto defaults = tuner::kernels::clblast::default_parameters(device, precision, "Xgemm");
    record.add_final({{.configuration = xgemm_set(2), .time_ms = 1, .samples = {{1, 1}}},
                      {.configuration = xgemm_set(8), .time_ms = 2, .samples = {{2, 2}}},
                      {.configuration = wide_xgemm_set(), .time_ms = 3, .samples = {{3, 3}}},
                      {defaults, true, tuner::Clock::device, 4, 0, {{4, 4}}}});
    for (const auto& set : {xgemm_set(2), wide_xgemm_set()})
      record.add_trial(tuner::Purpose::verification, {set}, 0);
    record.add_threshold({"XGEMM_MIN_INDIRECT_SIZE", default_threshold, 32, true});
  }

  // Xgemm's parameters and the threshold.
  std::string folder_holds(const std::string& flags = "") const {
    std::string all;
    const auto written = json("export --format clblast --output " + folder / "out" + flags);
    for (const std::string path : written.at("files"))
      all +=
          tuner::Json::parse(tuner::read_file(path)).at("best_parameters").get<std::string>() + " ";
    return all;
  }

  // The lines that the patch has to find, in a source of this release.
  std::string patch_for(const std::string& minor) const {
    write("source/CMakeLists.txt", "set(clblast_VERSION_MAJOR 1)\nset(clblast_VERSION_MINOR " +
                                       minor + ")\nset(clblast_VERSION_PATCH 0)\n");
    for (const auto& [kernel, table] :
         {std::pair("xaxpy", "Xaxpy"), {"xgemm", "Xgemm"}, {"gemm_routine", "GemmRoutine"}}) {
      std::vector<std::string> names;
      for (const auto& entry :
           tuner::kernels::clblast::default_parameters(device, precision, table))
        names.push_back('"' + entry.first + '"');
      write(
          fmt::format("source/src/database/kernels/{0}/{0}_32.hpp", kernel),
          fmt::format("  Precision::kSingle, {{{}}}, {{\n    {{ // Default\n", tuner::join(names)));
    }
    write("source/src/routines/levelx/xgemmstridedbatched.cpp",
          "a_no_temp = x;\nb_no_temp = y;\nc_no_temp = z;\n");
    write("source/src/utilities/compile.cpp", compile_and_run);
    write("source/src/utilities/utilities.cpp", "// Note: no else - 'device_architecture'\n");
    write("source/src/database/database.cpp", "if (device_name == target_device_cut_off) {\n");
    const auto command = "export --format patch --output - --source " + folder / "source";
    auto patch = run(command).out;
    write("tuned.patch", patch);
    REQUIRE(shell("patch -d source -p1 --fuzz=0 <tuned.patch").status == 0);
    CHECK_THAT(run(command).err, has("nothing to export"));
    return patch;
  }
};

}  // namespace

TEST_CASE_METHOD(Exporting, "The header lowers the threshold only for calls that it knows") {
  store_gemm();
  CHECK_THAT(launches("apply=2 gemm=64 shared=64"), !has("Xgemm/") && has("XgemmDirectStrided"));
  CHECK_THAT(launches("apply=0 select gemm=64 shared=64 gemm=64"),
             has("Xgemm/2 XgemmDirectStrided") && has(" Xgemm/2 "));
  CHECK(launches("apply=3 gemm=64") == "Xgemm/2 ");
  CHECK(header_user("apply=3 shared=64").status == 1);  // the fault, which that option rules out
}

TEST_CASE_METHOD(Exporting, "A second tuner_apply takes back what the first has allowed") {
  store_gemm();
  CHECK_THAT(launches("apply=3 apply=0 shared=64"), has("XgemmDirectStrided"));
}

TEST_CASE_METHOD(Exporting, "The header leaves Gemm alone in a library with other defaults") {
  store_gemm();
  CHECK(launches("apply=0 defaults") == "0 ");
  CHECK_THAT(launches("threshold=897 apply=0 defaults select gemm=64"), has("1 XgemmDirect"));
  CHECK(launches("threshold=897 apply=3 gemm=64") == "Xgemm/2 ");
}

TEST_CASE_METHOD(Exporting, "The header gives wide vectors only to buffers that are aligned") {
  store("xgemm", "m=64 n=64 k=64", wide_xgemm_set(), 32);
  CHECK(launches("apply=0 select host=64 gemm=64") == "Xgemm/2 ");
  CHECK_THAT(launches("apply=0 select host=16 gemm=64"), has("XgemmDirect"));
  CHECK_THAT(launches(fmt::format("apply=0 host=16 gemm={0}", default_threshold)),
             has("Xgemm/") && !has("Xgemm/2 "));
  CHECK(launches(fmt::format("apply=2 gemm={0}", default_threshold)) == "Xgemm/2 ");
}

TEST_CASE_METHOD(Exporting, "The header names its driver, and can stay away from another") {
  const bool is_same = GENERATE(true, false);
  if (!is_same) device.driver = "0.1";
  store_axpy();
  CHECK(launches("apply=0 driver apply=4 driver") == (is_same ? "1 0 1 0 " : "0 0 0 -1 "));
  CHECK_THAT(tuner::read_file(folder / "tuned.h"), has('"' + device.driver + '"'));
}

TEST_CASE_METHOD(Exporting, "The header names a new driver once its sets have passed with it") {
  device.driver = "0.1";
  store_axpy();
  json("verify --all");
  CHECK(launches("apply=4 driver") == "1 0 ");
}

TEST_CASE_METHOD(Exporting, "The header passes over a device of the same name and another model") {
  device.nvidia_sm = "SM9.0";
  store_axpy();
  CHECK(launches("apply=0 driver") == "0 -1 ");
}

TEST_CASE_METHOD(Exporting,
                 "CLBlast's folder holds the best verified set that exposes no new call") {
  store_final();
  CHECK_THAT(folder_holds(), has("MWG=32") && has("VWM=16") &&
                                 has(fmt::format("INDIRECT_SIZE={}", default_threshold)));
  CHECK_THAT(run("export --format clblast --output " + folder / "out").err,
             has("--unrestricted") && has("aligned to 64 bytes"));
  for (const char* flag : {" --unrestricted", " --for-upstream"})
    CHECK_THAT(folder_holds(flag), has("MWG=16") && has("INDIRECT_SIZE=32"));
}

TEST_CASE_METHOD(Exporting, "The restricted set is verified too, and withdrawn if it fails") {
  store_final();
  CHECK(json("verify --all").size() == 2);
  {
    tuner::db::Database opened(database, tuner::db::Access::write);
    device.host = "another container";
    const tuner::Problem problem{"xgemm", precision, parse_assignments("m=64 n=64 k=64")};
    tuner::db::RunRecord(opened, {"verify", {device, software, problem}})
        .add_trial(tuner::Purpose::verification, {wide_xgemm_set(), tuner::Status::wrong_result},
                   0);
  }
  CHECK_THAT(folder_holds(), has("MWG=") && !has("VWM=16") && !has("MWG=16"));
}

TEST_CASE_METHOD(Exporting, "A library without the fault gets the winner") {
  store_final({{tuner::db::strided_fault_setting, false}});
  CHECK_THAT(folder_holds(), has("MWG=16") && has("INDIRECT_SIZE=32"));
}

TEST_CASE_METHOD(Exporting, "Another tuner's results are restricted by their device's defaults") {
  tuner::Json file{{"kernel_family", "xgemm_1"},
                   {"precision", "32"},
                   {"arg_m", "64"},
                   {"arg_n", "64"},
                   {"arg_k", "64"},
                   {"clblast_device_type", "GPU"},
                   {"clblast_device_name", "Absent"}};
  for (const auto& [set, time] : {std::pair(xgemm_set(2), 1), {wide_xgemm_set(), 2}})
    file["results"].push_back({{"kernel", "Xgemm"}, {"time", time}, {"parameters", set}});
  json("import", {write("theirs.json", file.dump())});
  CHECK_THAT(folder_holds(), has("MWG=32"));
  CHECK_THAT(folder_holds(" --unrestricted"), has("MWG=16"));
}

TEST_CASE("The library's defaults are known for a device that is not here") {
  const tuner::Device known{.name = "GeForce GTX 1080",
                            .vendor = "NVIDIA Corporation",
                            .type = "GPU",
                            .nvidia_sm = "SM6.1"};
  const auto defaults = [](const tuner::Device& device) {
    return tuner::kernels::clblast::default_parameters(device, tuner::Precision::f32, "Xgemm");
  };
  CHECK(defaults(known).size() == 16);
  CHECK(defaults(known) != defaults({.name = "Unheard of"}));
}

TEST_CASE_METHOD(Exporting, "The patch mends the lines that its rows need") {
  store_final();
  CHECK_THAT(patch_for("7"), has("+c_no_temp = c_offset == 0 && c_stride == c_one * c_two && z;") &&
                                 has("aligned(sizeof(real))") && has("Params{ 32, 0") &&
                                 !has("utilities.cpp") && !has("database.cpp"));
  CHECK(shell("g++ -w source/src/utilities/compile.cpp -lOpenCL && ./a.out").status == 42);
}

TEST_CASE_METHOD(Exporting, "The patch's row is found for an Adreno, and for a name with spaces") {
  device = {.name = " Adreno  ", .vendor = "QUALCOMM", .type = "GPU", .c_version = "OpenCL C 740"};
  store_axpy();
  CHECK_THAT(patch_for("5"), has("CL_DEVICE_OPENCL_C_VERSION") && has("{ \"OpenCL C 740\", {") &&
                                 has("Name{\" Adreno ") && has("find_last_not_of(' ')"));
  CHECK_THAT(patch_for("6"), !has("CL_DEVICE_OPENCL_C_VERSION"));
}
