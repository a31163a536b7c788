// What a user can say about the checks of their kernel, and what they are told.
#include "tests/support/judged_kernel.hpp"

using namespace tests;
using tuner::Json;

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

TEST_CASE_METHOD(Judged, "A read past a buffer shows even through a distance") {
  define(floats, {output("float"), input("x", "float", 500)}, R"(float best = INFINITY;
    for (int j = 0; j < (WAY == 1 ? 502 : 500); ++j) best = fmin(best, fabs(x[j] - i / 256.0f));
    y[i] = best;)");
  CHECK_THAT(verdict(1), has("go on beyond each buffer"));
  CHECK(verdict(2) == "right");
}

TEST_CASE_METHOD(Judged, "An output that starts a maximum or a minimum is read") {
  const std::string pick = GENERATE("fmax(y[i], -fabs(x[i]))", "fmin(y[i], fabs(x[i]))");
  define(floats, {output("float"), input("x", "float", 256)},
         "if (WAY != 1) y[i] = NAN; y[i] = " + pick + ";");
  argument(0)["FillValue"] = pick.starts_with("fmax") ? -5 : 5;
  CHECK_THAT(verdict(1), has("wrong result: on "));
}

TEST_CASE_METHOD(Judged, "Promotion shows an error of a few roundings, and allows for scalars") {
  const auto scalar = [](const char* name, double value) {
    return Json{{"Name", name}, {"Type", "float"}, {"MemoryType", "Scalar"}, {"FillValue", value}};
  };
  define(std::string(floats) + ", float count, float share",
         {output("float"), input("x", "float", 256), scalar("count", 7), scalar("share", 1.0 / 7)},
         "y[i] = WAY == 2 ? x[i] * share : x[i] / count * (1 - (WAY == 1) * 5e-7f);");
  CHECK_THAT(verdict(1), has("promoted to double"));
  CHECK(verdict(2) == "right");
  define(floats, {output("float"), input("x", "float", 256)},
         "y[i] = WAY ? x[i] * 0.14285715f : x[i] / 7;");
  CHECK(verdict(2) == "right");
}

TEST_CASE_METHOD(Judged, "A tiny update shows, though the file calls no buffer ReadOnly") {
  define(floats,
         {buffer("y", "float", 256, "", GENERATE(Json("Random"), Json(3))),
          buffer("x", "float", 256, "", "Random")},
         "if (WAY != 1) y[i] -= 1e-10f * x[i];");
  CHECK_THAT(verdict(1), has("tiny values"));
}

TEST_CASE_METHOD(Judged, "A few integer weights are varied, and sizes are not") {
  define(std::string(ints) + ", __constant int* weights, __constant int* size",
         {output("int32"), input("x", "int32", 263), buffer("weights", "int32", 8, "ReadOnly", 5),
          buffer("size", "int32", 1, "ReadOnly", 8)},
         "y[i] = 0; for (int j = 0; j < *size; ++j) y[i] += x[i + j] * weights[WAY == 1 ? 0 : j];");
  CHECK_THAT(verdict(1), has("on random inputs"));
  CHECK_THAT(warnings(), has("The values in size are never varied"));
}

TEST_CASE_METHOD(Judged, "An input is varied though other constants hide it, or it is a mask") {
  const auto [fill, body] = GENERATE(table<Json, std::string>(
      {{0, "y[i] = x[i] * other[WAY == 1 ? 0 : i];"},
       {nullptr, "y[i] = other[WAY == 1 ? 0 : i] ? x[i] : -x[i];"},
       {nullptr, "y[i] = other[i] && WAY != 1 ? x[i] : -x[i]; other[i] = 0;"}}));
  define(std::string(ints) + ", __global int* other",
         {buffer("y", "int32", 256), buffer("x", "int32", 256, "", 0),
          buffer("other", "int32", 256, "", fill)},
         body);
  CHECK_THAT(verdict(1), has("on random inputs"));
}

TEST_CASE_METHOD(Judged, "A missing barrier counts if the reference kernel needs none") {
  define(floats, {output("float"), input("x", "float", 256)}, R"(__local volatile float lead;
    const int work_group_number = get_group_id(0);
    if (get_local_id(0) == 0) lead = x[8 * work_group_number];
    if (WAY == 2) barrier(CLK_LOCAL_MEM_FENCE);
    y[i] = lead;)",
         "__kernel void plain(" + std::string(floats) +
             ") { y[get_global_id(0)] = x[get_global_id(0) / 8 * 8]; }");
  kernel()["ReferenceKernel"] = {{"KernelName", "plain"}};
  CHECK_THAT(verdict(0), has("reverse order"));
  CHECK_THAT(verdict(1), has("reverse order"));
  CHECK(verdict(2) == "right");
}

TEST_CASE_METHOD(Judged, "A buffer on whose new values the reference hangs spoils no later one") {
  define("__global const int* steps, " + std::string(floats),
         {input("steps", "int32", 256), output("float"), input("x", "float", 256)},
         R"(float sum = WAY == 1 ? y[i] : 0;
    for (int j = 0; j < steps[i]; ++j) sum = sum / 2 + x[i];
    y[i] = sum;)");
  CHECK_THAT(verdict(1), has("on random inputs"));
}

TEST_CASE_METHOD(Judged, "A candidate may be more accurate than the reference, but not less") {
  const std::string type = GENERATE("float", "double");
  const auto sum_in_float_if = [&](const std::string& condition) {
    define("__global double* y, __global const " + type + "* x",
           {output("double"), input("x", type.c_str(), 256 * 50)},
           "float narrow = 0; double wide = 0;"
           "for (int j = 50 * i; j < 50 * i + 50; ++j) { narrow += x[j]; wide += x[j]; }"
           "y[i] = " +
               condition + " ? narrow : wide;");
  };
  sum_in_float_if("WAY == 1");
  CHECK_THAT(verdict(1), has("wrong result"));
  sum_in_float_if("WAY == 0");
  CHECK(verdict(2) == "right");
}

TEST_CASE_METHOD(Judged, "The reference's own loss of digits is allowed for") {
  define(floats, {output("float"), input("x", "float", 256)},
         "const float t = x[i] / 5000; y[i] = WAY == 0 ? log(1 + t) : WAY == 1 ? t : log1p(t);");
  CHECK_THAT(verdict(1), has("wrong result"));
  CHECK(verdict(2) == "right");
}

TEST_CASE_METHOD(Judged, "Integers, signs and padding are taken from the kernel's declarations") {
  define("__global int* y, __global const float* x", {output("float"), input("x", "float", 256)},
         "y[i] = (as_int(x[i]) >> 15 & 63) + (WAY == 1);");
  CHECK_THAT(verdict(1), has("wrong result"));
  define(ints, {output("uint32"), input("x", "uint32", 256)},
         "y[i] = WAY == 1 ? x[i] & 3 : x[i] % 4;");
  CHECK_THAT(verdict(1), has("on random inputs"));
  CHECK_THAT(warnings(), has("declares x as int32"));
  define("__global float3* y, __global const float* x",
         {output("float", 1024), input("x", "float", 256)},
         "vstore4((float4)(x[i], 1, 2, WAY), i, (__global float*)y);");
  CHECK(verdict(2) == "right");
}

TEST_CASE_METHOD(Judged, "An update whose terms cancel on the file's inputs may round") {
  define(floats,
         {buffer("y", "float", 256, "ReadWrite", "Random"),
          buffer("x", "float", 264, "ReadOnly", 0.7)},
         R"(float sum = 0;
    for (int j = 1; j <= 7; ++j) sum += WAY ? x[i + j] : x[i + j] - x[i];
    y[i] += WAY ? sum - 7 * x[i] : sum;)");
  CHECK(verdict(2) == "right");
}

TEST_CASE_METHOD(Judged, "Candidates may add to zeros that the reference overwrites in part") {
  define(floats, {buffer("y", "float", 256, "ReadWrite", 0), input("x", "float", 256)},
         "if (i > 0) y[i] = (WAY ? y[i] : 0) + x[i - 1];");
  CHECK(verdict(2) == "right");
}

TEST_CASE_METHOD(Judged, "A sum is not advised where it is zero anyway") {
  define(floats, {output("float"), input("x", "float", 256)},
         "y[i] = (x[i] - x[(i + 1) % 256]) * (WAY == 1 ? 2 : 1);");
  CHECK_THAT(verdict(1), has("wrong result") && !has("Compare"));
}

TEST_CASE_METHOD(Judged,
                 "A check is named as left out if the set's promoted program does not build") {
  define(floats, {output("float"), input("x", "float", 256)},
         "char fits[WAY == 1 && sizeof(float) > 4 ? -1 : 1]; y[i] = x[i] / 7;");
  CHECK_THAT(run("verify --set WAY=1").err,
             has("promoted to double is left out for") && has("build failed"));
  CHECK_THAT(run("verify --set WAY=2").err, !has("is left out"));
}

TEST_CASE_METHOD(Judged, "Checks that are left out are named, and a large constant can prove") {
  define(floats, {output("float"), input("x", "float", 256)}, R"(__local float own[8];
#if WAY == 7
    own[get_local_linear_id()] = 0;
#endif
    y[i] = fmin(1e9f + x[i], as_float(as_int(12345678.0f)));)");
  CHECK_THAT(warnings(), has("promoted to double is left out") && has("reverse order is left out"));
}
