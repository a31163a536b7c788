// Bugs in a user's kernel that show only where an input is exactly 0.
#include "tests/support/judged_kernel.hpp"

using namespace tests;

namespace {

constexpr const char* two_inputs =
    "__global float* y, __global const float* x, __global const float* w";

tuner::Json by_formula(const char* name, int size, const std::string& formula) {
  auto made = Judged::input(name, "float", size);
  made.update({{"FillType", "Generator"}, {"DataSource", formula}});
  return made;
}

}  // namespace

TEST_CASE_METHOD(Judged, "A candidate that is wrong only at zero is found") {
  const std::string root = GENERATE("copysign(sqrt(fabs(x[i])), x[i])", "sqrt(x[i])");
  define(floats, {output("float"), input("x", "float", 256)},
         "y[i] = WAY == 1 ? x[i] * rsqrt(fabs(x[i])) : " + root + ";");
  CHECK_THAT(verdict(1), has("some zeros"));
  CHECK(verdict(2) == "right");
}

TEST_CASE_METHOD(Judged, "A buffer gets zeros, though the reference fails on them in another") {
  const std::string divisor = GENERATE("d[i]", "(fabs(d[i]) + fabs(x[i]))");
  define(
      "__global float* y, __global const float* d, __global const float* x",
      {output("float"), input("d", "float", 256), input("x", "float", 256)},
      "y[i] = (WAY == 1 ? fabs(x[i]) * rsqrt(fabs(x[i])) : sqrt(fabs(x[i]))) / " + divisor + ";");
  CHECK_THAT(verdict(1), has("some zeros"));
  CHECK(verdict(2) == "right");
}

TEST_CASE_METHOD(Judged, "A field of a formula's data gets zeros, though another divides a sum") {
  auto points = input("p", "float2", 256);
  if (GENERATE(false, true)) points.update({{"FillType", "Generator"}, {"DataSource", "1 + i"}});
  define("__global float* y, __global const float2* p", {output("float"), points}, R"(y[i] = 0;
    for (int j = 0; j < 256; ++j) {
      const float x = fabs(p[j].x);
      y[i] += (WAY == 1 ? x * rsqrt(x) : sqrt(x)) / fabs(p[(i + j) % 256].y);
    })");
  CHECK_THAT(verdict(1), has("some zeros"));
  CHECK(verdict(2) == "right");
}

TEST_CASE_METHOD(Judged, "One buffer's zero does not hide another's") {
  const auto [type, weights] = GENERATE(std::pair("int32", 256), std::pair("float", 1));
  define(fmt::format("__global {}* y, __global const float* x, __global const float* w",
                     weights == 1 ? "float" : "int"),
         {output(type), input("x", "float", 256), input("w", "float", weights)},
         fmt::format("y[i] = (WAY == 1 ? x[i] > 0 : x[i] >= 0) * sign(w[i % {}]);", weights));
  CHECK_THAT(verdict(1), has("some zeros"));
  CHECK(verdict(2) == "right");
}

TEST_CASE_METHOD(Judged,
                 "Zeros make no tie for an index, and spare a kernel that cannot take them") {
  const std::string to_ints = "__global int* y, __global const float* x";
  define(to_ints, {output("int32"), input("x", "float", 256)}, R"(int least = 0;
    for (int j = 1; j < 256; ++j)
      if (WAY == 2 ? fabs(x[j]) <= fabs(x[least]) : fabs(x[j]) < fabs(x[least])) least = j;
    y[i] = 2 * least + (WAY == 1 ? x[i] >= 0 : x[i] > 0);)");
  CHECK_THAT(verdict(1), has("some zeros"));
  CHECK(verdict(2) == "right");
  define(floats, {output("float"), input("x", "float", 256)},
         "y[i] = WAY ? x[i] / (x[i] * x[i]) : 1 / x[i];");
  CHECK(verdict(2) == "right");
}

TEST_CASE_METHOD(Judged, "Integers that depend on no tie are checked on many zeros") {
  define("__global int* y, __global const float* x, __global const float* w",
         {output("int32"), input("x", "float", 256), input("w", "float", 256)},
         "y[i] = i % 16 == 3 && w[i] > 0 && (WAY == 1 ? x[i] >= 0 : x[i] > 0);");
  CHECK_THAT(verdict(1), has("some zeros"));
  CHECK(verdict(2) == "right");
}

TEST_CASE_METHOD(Judged, "Zeros in two buffers make no tie between them") {
  define("__global int* y, __global const float* x, __global const float* w",
         {output("int32"), input("x", "float", 256), input("w", "float", 256)},
         "y[i] = 2 * (WAY == 2 ? x[i] >= w[i] : x[i] > w[i]) + (WAY == 1 ? w[i] >= 0 : w[i] > 0);");
  CHECK_THAT(verdict(1), has("some zeros"));
  CHECK(verdict(2) == "right");
}

TEST_CASE_METHOD(Judged, "A formula with few values gets zeros too") {
  const std::string formula = GENERATE("1 + i % 2", "1 + i % 3", "1 + i % 4");
  define(floats, {output("float"), by_formula("x", 256, formula)},
         "y[i] = WAY == 1 ? fabs(x[i]) * rsqrt(fabs(x[i])) : sqrt(fabs(x[i]));");
  CHECK_THAT(verdict(1), has("some zeros"));
  CHECK(verdict(2) == "right");
}

TEST_CASE_METHOD(Judged, "Each coefficient of a short buffer is zero while its neighbour is not") {
  const auto [count, at] = GENERATE(std::pair(2, 0), std::pair(3, 2), std::pair(9, 7));
  define(two_inputs,
         {output("float"), input("x", "float", 256),
          count == 3 ? by_formula("w", count, "1 + i") : input("w", "float", count)},
         fmt::format("y[i] = WAY == 1 && w[{0}] == 0 ? 0 : w[{0}] * x[i] + w[{1}];", at,
                     (at + 1) % count));
  CHECK_THAT(verdict(1), has("some zeros"));
  CHECK(verdict(2) == "right");
}

TEST_CASE_METHOD(Judged, "The summary says if the reference cannot take a zero") {
  define(floats, {output("float"), input("x", "float", 256)},
         "y[i] = 0; for (int j = 0; j < 256; ++j) y[i] += 1 / fabs(x[j]);");
  CHECK_THAT(warnings(), has("The reference fails on a zero in x"));
}

TEST_CASE_METHOD(Judged,
                 "Two buffers with the same data differ, unless the reference ignores one") {
  const std::vector arguments{output("float"), by_formula("x", 256, "i - 7.5"),
                              by_formula("w", 256, "i - 7.5")};
  const std::string bug = GENERATE("x[i] >= 0 ? w[i] : 0", "w[i] > 0 ? x[i] : 0");
  define(two_inputs, arguments, "y[i] = WAY == 1 ? (" + bug + ") : x[i] > 0 ? w[i] : 0;");
  CHECK_THAT(verdict(1), has("wrong result"));
  CHECK(verdict(2) == "right");
  define(two_inputs, arguments, "y[i] = 2 * (WAY ? w[i] : x[i]);");
  CHECK(verdict(2) == "right");
}
