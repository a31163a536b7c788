// Users' kernels, tuned on the device.
#include "tests/support/own_kernel.hpp"

using namespace tests;
using tuner::Json;

namespace {

// The default, WAY=0, is right and slow.
std::string unless_default(const std::string& body) {
  return "if (WAY) { " + body +
         " } else { for (volatile int n = 0; n < 2000; ++n) {} y[i] += x[i]; }";
}

}  // namespace

TEST_CASE_METHOD(OwnKernel,
                 "A kernel that works in place is tuned, resumed, exported and verified") {
  write_source(unless_default("y[i] = (y[i] + x[i] / 3) + 2 * x[i] / 3;"));
  const auto first = json();
  CHECK(first.at("kernel") == "add");
  CHECK(first.at("reference") == "default");
  CHECK(first.at("failed") == 0);
  CHECK(first.at("best").at("parameters").at("WAY") == 1);

  const auto again = json();
  CHECK(again.at("evaluated") == 0);
  CHECK(again.at("reused") == 3);
  CHECK_THAT(
      run("export --format opencl --output -").out,
      has("#define WAY 1\n") && has("#define ADD_GLOBAL_SIZE {1024, 1, 1}") && has("-DWAY=1\""));
  CHECK(run_tuner("verify --all --db", {database}).status == 0);
  CHECK(json("best").at(0).at("verified") == true);
  CHECK(json("compare --measure").size() == 1);

  const Scratch elsewhere;
  REQUIRE(run("export --format json --output", {elsewhere / "all.json"}).status == 0);
  database = elsewhere / "other.db";
  REQUIRE(run_tuner("import --db", {database, elsewhere / "all.json"}).status == 0);
  CHECK(json("best").at(0).at("verified") == false);
  CHECK(run("verify").status == 0);
  CHECK(json("best").at(0).at("verified") == true);
}

TEST_CASE_METHOD(OwnKernel, "A faster candidate that is wrong loses, and its parameter is named") {
  const auto [body, cause] = GENERATE(table<std::string, std::string>(
      {{"y[i] += x[i] * (i == 700 ? 1.01f : 1);", "y[700] is"},
       {"y[i] += x[i]; if (i == 0) y[1024] += 1;", "wrote past y"},
       {"y[i] += x[i] + 0 * x[i + 1];", "y[1023] is"},
       {"y[i] += x[i]; ((__global float*)x)[i] = 0;", "wrote over x"}}));
  write_source(unless_default(body));
  const auto outcome = run("tune");
  REQUIRE(outcome.status == 0);
  CHECK_THAT(outcome.out,
             has(cause) && has("Wrong results follow WAY") && has("the default configuration"));
  CHECK(json("best").at(0).at("parameters").at("WAY") == 0);
}

TEST_CASE_METHOD(OwnKernel, "Candidates that crash, hang or do not build are survived") {
  parameters()[0] = {{"Name", "WAY"}, {"Type", "int"}, {"Values", "[3, 1, 0, 2]"}};
  parameters()[1]["Values"] = "[8]";
  write_source(
      "\n#if WAY == 3\nnonsense;\n#endif\n"
      "if (WAY == 1) *(__global volatile float*)(8 + (size_t)x[0]) = 0;\n"
      "while (WAY == 2 && ((__global volatile float*)y)[0] > 0) {}\ny[i] += x[i];");
  const auto outcome = run("tune --json");
  CHECK(outcome.status == 1);  // no candidate was timed
  const auto result = Json::parse(outcome.out);
  CHECK(result.at("reference") == "first");
  CHECK(result.at("best").at("parameters").at("WAY") == 0);
  CHECK(result.at("statuses") == Json{{"build failed", 1}, {"crashed", 1}, {"timed out", 1}});
}

TEST_CASE_METHOD(OwnKernel, "The file's reference overrules a wrong default") {
  write_source("y[i] += x[i] + 1 - WAY;",
               "__kernel void plain(__global float* y, __global float* x) { y[get_global_id(0)] += "
               "x[get_global_id(0)]; }");
  const std::string kind = GENERATE("data", "kernel");
  if (kind == "kernel") {
    kernel()["ReferenceKernel"] = {{"KernelName", "plain"}};
  } else {
    kernel()["ReferenceArguments"] = {
        {{"TargetName", "y"}, {"FillType", "Generator"}, {"DataSource", "1 + i / 2"}}};
  }
  const auto result = json();
  CHECK(result.at("reference") == kind);
  CHECK(result.at("baseline").at("status") == "wrong result");
  CHECK(result.at("best").at("parameters").at("WAY") == 1);
  CHECK(result.at("suspects") == Json{{"WAY", {0}}});
}

TEST_CASE_METHOD(
    OwnKernel, "Two parameters that change the output are named, and a stand-in is not believed") {
  parameters()[0]["Values"] = "[0, 1, 2]";
  parameters().push_back(
      {{"Name", "SHIFT"}, {"Type", "int"}, {"Values", "[0, 1, 2]"}, {"Default", 0}});
  const std::string body = "y[i] += x[i] + WAY + 4 * SHIFT;";
  write_source(body);
  CHECK(json().at("suspects") == Json{{"SHIFT", {1, 2}}, {"WAY", {1, 2}}});

  parameters().back()["Values"] = "[0, 1, 2, 3]";
  problem["ConfigurationSpace"]["Conditions"] = {{{"Expression", "SHIFT > 0"}}};
  CHECK(json("tune --evaluations 1").at("reference") == "first");
  const auto outcome = run("tune");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, has("output changes with SHIFT, WAY") && has("breaks a condition"));
  CHECK(run("tune").status == 1);
  CHECK(run("export --format opencl --output", {folder / "add.h"}).status != 0);
}

TEST_CASE_METHOD(OwnKernel, "A stand-in that had won stays refused") {
  parameters()[0]["Values"] = "[0, 1, 2, 3]";
  parameters()[1]["Values"] = "[8]";
  parameters()[1].erase("Default");
  problem["ConfigurationSpace"]["Conditions"] = {{{"Expression", "WAY > 0"}}};
  write_source("y[i] += x[i] + WAY;");
  CHECK(run("tune --evaluations 1").status == 0);
  for (int time = 0; time < 2; ++time) CHECK_THAT(run("tune").err, has("output changes with WAY"));
  CHECK(run("verify").status == 1);
}

TEST_CASE_METHOD(OwnKernel, "A default that reads past its input is no reference") {
  write_source("y[i] += x[i] + 0 * x[i + 1 - WAY];");
  const auto result = json();
  CHECK(result.at("reference") == "first");
  CHECK(result.at("best").at("parameters").at("WAY") == 1);
}

TEST_CASE_METHOD(OwnKernel,
                 "After an edit of an include, no time is reused and the old winner goes first") {
  parameters()[1]["Values"] = "[1, 2, 4, 8, 16, 32]";
  tuner::write_file(folder / "scale.h", "#pragma once\n#define SCALE 1\n");
  write_source(unless_default("y[i] += SCALE * x[i];"),
               "#include \"scale.h\" // its own\n#include <scale.h>");
  const auto winner = json().at("best").at("parameters");
  tuner::write_file(folder / "scale.h", "#define SCALE 1.0f\n");
  const auto stale = run("export --format opencl --output -");
  CHECK(stale.status == 1);
  CHECK_THAT(stale.err, has("before an edit"));
  const auto after = json("tune --evaluations 1");
  CHECK(after.at("reused") == 0);
  CHECK(after.at("best").at("parameters") == winner);
}

TEST_CASE_METHOD(
    OwnKernel,
    "A source that never builds gives the compiler's line, and an idle parameter is named") {
  write_source("y[i] += z;  // WAY", "/* two\nlines */");
  const auto broken = run("tune");
  CHECK(broken.status == 1);
  CHECK_THAT(broken.err, has("add.cl:5") && has("undeclared identifier"));
  write_source("y[i] += x[i];  // WAY");
  kernel()["GlobalSize"]["X"] = "2048 // 2";
  const auto idle = run("tune --evaluations 1");
  CHECK_THAT(idle.err, has("WAY is unused") && !has("GROUP is unused"));
}

TEST_CASE("The examples tune without a failure") {
  const std::string name = GENERATE("blur", "blur_sizes", "nearest", "histogram");
  const Scratch folder;
  const auto outcome =
      run_tuner("tune --evaluations 4 --seed 1 --json --kernel",
                {SOURCE_FOLDER "/configs/examples/" + name + ".json", "--db", folder / "db"});
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  const auto result = Json::parse(outcome.out);
  CHECK(result.at("baseline").at("time_ms") > 0);
  CHECK_FALSE(result.at("statuses").contains("wrong result"));
  CHECK(result.at("remark").get<std::string>().empty());
}

TEST_CASE("The tutorial runs as it is written") {
  const auto page = tuner::read_file(SOURCE_FOLDER "/docs/tutorial.md");
  std::vector<std::string> blocks;
  for (auto at = page.find("```"); at != std::string::npos;) {
    const auto start = page.find('\n', at) + 1;
    const auto end = page.find("```", start);
    blocks.push_back(page.substr(start, end - start));
    at = page.find("```", end + 3);
  }
  REQUIRE(blocks.size() == 7);
  const Scratch folder;
  tuner::write_file(folder / "product.cl", blocks[1]);
  tuner::write_file(folder / "product.json", blocks[2]);
  tuner::write_file(folder / "host.c",
                    "#include <CL/cl.h>\nvoid use(cl_program program, cl_device_id device, "
                    "cl_command_queue queue, cl_kernel kernel) {\n" +
                        blocks[4] + "}\n");
  const auto outcome =
      Program({"/bin/sh", "-ec",
               "cd \"$FOLDER\"; tuner() { \"$TUNER\" \"$@\"; }\n" + blocks[3] +
                   "cc -c -Wall -Werror host.c"},
              {"FOLDER=" + folder.path(), "TUNER=" TUNER_PROGRAM, "TUNER_DB=" + folder / "db"})
          .wait();
  INFO(outcome.err);
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, has("(0 failed)") && has("reached the end of the space"));
}

TEST_CASE_METHOD(OwnKernel, "An argument that the kernel declares otherwise is named") {
  write_source();
  kernel()["Arguments"][1] = {
      {"Name", "x"}, {"Type", "int64"}, {"MemoryType", "Scalar"}, {"FillValue", 8}};
  const auto outcome = run("tune");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, has("declares x as float*"));
}

TEST_CASE_METHOD(OwnKernel,
                 "No export replaces the source, or names a set that is ruled out since") {
  std::filesystem::create_directory(folder / "my headers");
  tuner::write_file(folder / "my headers/one.h", "#define ONE 1\n");
  kernel()["CompilerOptions"] = {"-DTWO=2 -I my headers", ""};
  write_source(unless_default("y[i] += (TWO - ONE) * x[i];"), "#include <one.h>");
  REQUIRE(json("tune --evaluations 3").at("best").at("parameters").at("WAY") == 1);
  CHECK(run("export --format opencl --output", {folder / "my headers/one.h"}).status == 2);
  CHECK(tuner::read_file(folder / "my headers/one.h") == "#define ONE 1\n");
  problem["ConfigurationSpace"]["Conditions"] = {{{"Expression", "WAY == 0"}}};
  CHECK_THAT(run("export --format opencl --output -").err, has("no longer in the file's space"));
}

TEST_CASE_METHOD(OwnKernel, "SharedMemory follows the arguments of a kernel that declares it") {
  tuner::write_file(folder / "add.cl", R"(
    __kernel void add(__global float* y, __global const float* x, __local float* kept) {
      kept[get_local_id(0)] = x[get_global_id(0)];
      y[get_global_id(0)] += kept[get_local_id(0)];
    })");
  kernel()["SharedMemory"] = 64;
  CHECK(run("verify --set GROUP=16").status == 0);
  write_source();
  CHECK(run("verify --set GROUP=16").status == 0);
}

TEST_CASE_METHOD(OwnKernel, "A set that relies on what scratch memory holds at first is wrong") {
  const std::string use = GENERATE("fmax(kept[i], x[i])", "fmin(kept[i], x[i])",
                                   "kept[1024 + i] == 1 ? kept[i] : x[i]");
  tuner::write_file(folder / "add.cl", R"(
    __kernel void add(__global float* y, __global const float* x, __global float* kept) {
      const int i = get_global_id(0);
      kept[i] = WAY ? )" + use + R"( : x[i];
      kept[1024 + i] = 1;
      y[i] += kept[i];
    })");
  kernel()["Arguments"].push_back(
      {{"Name", "kept"}, {"Type", "float"}, {"MemoryType", "Scratch"}, {"Size", 2049}});
  CHECK(run("verify --set WAY=0 --set GROUP=16").status == 0);
  const auto outcome = run("verify --set WAY=1");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.out + outcome.err, has("y["));
}

TEST_CASE_METHOD(OwnKernel, "Scratch memory of signed integers is also hugely negative") {
  tuner::write_file(folder / "add.cl", R"(
    __kernel void add(__global float* y, __global const float* x, __global int* least) {
      const int i = get_global_id(0);
      least[i] = WAY ? min(least[i], -5) : -5;
      y[i] += x[i] * least[i];
    })");
  kernel()["Arguments"].push_back(
      {{"Name", "least"}, {"Type", "int32"}, {"MemoryType", "Scratch"}, {"Size", 1024}});
  CHECK(run("verify --set WAY=0").status == 0);
  CHECK(run("verify --set WAY=1").status == 1);
}

TEST_CASE_METHOD(OwnKernel, "A problem can have loops of launches, conditions and scratch memory") {
  tuner::write_file(folder / "add.cl", R"(
    __kernel void keep(__global float* kept, __global const float* x) {
      kept[get_global_id(0) + (WAY && GROUP == 16)] = x[get_global_id(0)];
    }
    __kernel void add(__global float* y, __global const float* from, int first) {
      y[first + get_global_id(0)] += from[first + get_global_id(0)];
    })");
  kernel()["Arguments"].push_back(
      {{"Name", "kept"}, {"Type", "float"}, {"MemoryType", "Scratch"}, {"Size", 1024}});
  kernel()["Launches"] = Json::parse(R"([
    {"KernelName": "keep", "Arguments": ["kept", "x"]},
    {"For": "first", "Range": [0, 1024, 256], "When": "WAY", "Launches": [
      {"GlobalSize": {"X": 256}, "Arguments": ["y", "kept", "first"]}]},
    {"When": "not WAY", "Launches": [{"Arguments": ["y", "kept", "0"]}]}])");
  const auto tuned = json();
  CHECK(tuned.at("evaluated") == 3);
  CHECK(tuned.at("failed") == 1);
  CHECK_THAT(run("export --format csv --output -").out, has("wrote past"));
  CHECK_THAT(run("export --format opencl --output -").out, has("ADD_LAUNCH_0_KERNEL \"keep\""));

  kernel()["Launches"][1]["For"] = "WAY";
  CHECK_THAT(run("tune").err, has("the name WAY is taken"));
}
