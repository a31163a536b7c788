// What a user can say about the checks of their kernel, and what they are told.
#include "tests/support/own_kernel.hpp"

using namespace tests;
using tuner::Json;

namespace {

struct Checked : OwnKernel {
  Checked() { parameters()[1]["Values"] = "[8]"; }

  Json& argument(std::size_t index) { return kernel()["Arguments"][index]; }

  // Of the one candidate, WAY=1; empty if it passes its trial.
  [[nodiscard]] std::string cause() const { return json().at("causes").value("wrong result", ""); }
};

}  // namespace

TEST_CASE_METHOD(Checked, "An explicit tolerance is respected, and loosens no integer") {
  write_source("y[i] += x[i] * (WAY ? 1.002f : 1);");
  CHECK_THAT(cause(), has("y["));
  kernel()["ValidationThreshold"] = 0.01;
  CHECK(cause().empty());
  CHECK(run("verify --set WAY=1").status == 0);

  tuner::write_file(folder / "add.cl",
                    "__kernel void add(__global float* y, __global float* x, __global int* at) {"
                    "int i = get_global_id(0); y[i] += x[i]; at[i] = 100000 + i + WAY; }");
  kernel()["Arguments"].push_back(
      {{"Name", "at"}, {"Type", "int32"}, {"MemoryType", "Vector"}, {"Size", 1024}});
  CHECK_THAT(cause(), has("at[0] is 100001"));
}

TEST_CASE_METHOD(Checked, "The cause names the comparison under which a buffer would agree") {
  argument(0) = {{"Name", "y"},
                 {"Type", "float"},
                 {"MemoryType", "Vector"},
                 {"Size", 1024},
                 {"AccessType", "WriteOnly"}};
  const auto [body, setting] = GENERATE(table<std::string, std::string>(
      {{"y[WAY ? 1023 - i : i] = x[i];", "unordered"},
       {"if (!WAY) y[i] = x[i]; else if (i < 512) y[i] = x[2 * i] + x[2 * i + 1];", "sum"}}));
  write_source(body);
  CHECK_THAT(cause(), has(R"("Compare": ")" + setting));
  argument(0)["Compare"] = setting;
  CHECK(cause().empty());
  CHECK(run("verify --set WAY=1").status == 0);
  write_source(body + " if (WAY && i == 3) y[" + (setting == "sum" ? "3" : "1020") + "] += 400;");
  CHECK_THAT(cause(), has("y"));
}

TEST_CASE_METHOD(Checked, "A struct is compared by its fields, once the file names them") {
  tuner::write_file(folder / "add.cl", R"(typedef struct { float third; int place; } Item;
    __kernel void add(__global Item* y, __global const float* x) {
      const int i = get_global_id(0);
      y[i] = (Item){WAY ? x[i] / 3 : x[i] * (1 / 3.0f), i + (WAY == 2)};
    })");
  argument(0) = {
      {"Name", "y"}, {"Type", "custom"}, {"TypeSize", 8}, {"MemoryType", "Vector"}, {"Size", 1024}};
  CHECK_THAT(cause(), has("compared as bytes") && has("Fields"));
  argument(0)["Fields"] = {"float", "int32"};
  CHECK(cause().empty());
  CHECK_THAT(run("verify --set WAY=2").out, has("field 2"));
  argument(0)["Fields"] = {"float"};
  CHECK(run("tune").status == 2);
}

TEST_CASE_METHOD(Checked, "The kernel's declarations count, also through a typedef") {
  tuner::write_file(folder / "add.cl", R"(typedef int whole; typedef float real;
    __kernel void add(__global whole* y, __global const float* x, real a) {
      y[get_global_id(0)] = 1000000000 + (int)(a * x[get_global_id(0)]) + WAY;
    })");
  kernel()["Arguments"].push_back({{"Name", "a"},
                                   {"Type", GENERATE("int32", "double")},
                                   {"MemoryType", "Scalar"},
                                   {"FillValue", 2}});
  CHECK_THAT(run("tune").err, has("declares a as real (float)"));
  argument(2)["Type"] = "float";
  const auto result = json();
  CHECK(result.at("failed") == 1);
  CHECK_THAT(result.at("warnings").dump(), has("declares y as int32"));
}

TEST_CASE_METHOD(Checked, "A reference that proves nothing is refused") {
  const auto [body, cause] =
      GENERATE(table<std::string, std::string>({{"y[i] = INFINITY + x[i];", "NaN or infinite"},
                                                {"y[i] = fmin(1e9f + x[i], 7.0f);", "y is all 7"},
                                                {"if (x[i] > 1e9f) y[i] = WAY;", "untouched"}}));
  write_source(body);
  const auto outcome = run("tune");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, has("proves nothing") && has(cause));
}

TEST_CASE_METHOD(Checked, "The result gives the errors, the inputs, the sizes and the warnings") {
  argument(1) = {{"Name", "x"},
                 {"Type", "float"},
                 {"MemoryType", "Vector"},
                 {"Size", 1024},
                 {"AccessType", "ReadOnly"}};
  write_source(
      "if (!WAY) for (volatile int n = 0; n < 2000; ++n) {} y[i] += WAY ? x[i] / 3 : x[i] * (1 / "
      "3.0f);");
  const auto result = json();
  REQUIRE(result.at("best").at("parameters").at("WAY") == 1);
  const auto& checks = result.at("checks");
  CHECK(checks.at("sizes") == "y[1024], x[1024]");
  CHECK(checks.at("largest_error") > 0);
  CHECK(checks.at("largest_error") < 1e-6);
  CHECK_THAT(checks.at("inputs").dump(), has("the file's inputs") && has("promoted to double"));
  CHECK_THAT(result.at("warnings").dump(), has("does nothing"));
}

TEST_CASE_METHOD(Checked, "A buffer that the file holds fixed is not varied") {
  write_source("y[i] += WAY ? x[i] : fabs(x[i]);");
  CHECK_THAT(cause(), has("on random inputs"));
  argument(1)["Vary"] = false;
  CHECK(cause().empty());
}
