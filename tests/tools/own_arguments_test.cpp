// Each kind of argument of a user's kernel, on the device.
#include "tests/support/own_kernel.hpp"

using namespace tests;
using tuner::Json;

namespace {

struct Described : OwnKernel {
  // The kernel has an output y, then `declarations`, and sees its index i.
  void describe(const std::string& declarations, const std::string& body,
                const std::string& entries, const std::string& before = "") {
    tuner::write_file(folder / "add.cl",
                      fmt::format("{}\n__kernel void add(__global float* y, {}) {{\n  const int i "
                                  "= get_global_id(0);\n{}\n}}\n",
                                  before, declarations, body));
    kernel()["Arguments"] = Json::parse(
        R"([{"Name": "y", "Type": "float", "MemoryType": "Vector", "Size": 1024, "AccessType": "WriteOnly"}, )" +
        entries + "]");
  }

  void expect_y(const std::string& formula) {
    kernel()["ReferenceArguments"] = {
        {{"TargetName", "y"}, {"FillType", "Generator"}, {"DataSource", formula}}};
  }

  [[nodiscard]] std::string verdict(const std::string& set) const {
    const auto outcome = run("verify --set", {set});
    return outcome.status == 0 ? "right" : outcome.out + outcome.err;
  }

  [[nodiscard]] std::string header() const {
    REQUIRE(run("export --format opencl --output", {folder / "tuned.h"}).status == 0);
    return tuner::read_file(folder / "tuned.h");
  }
};

}  // namespace

TEST_CASE_METHOD(Described, "An image of each type is read where its pixels were put") {
  const auto [type, size, place] = GENERATE(table<std::string, std::string, std::string>(
      {{"image1d_t", "[1024]", "i"},
       {"image1d_buffer_t", "[1024]", "i"},
       {"image1d_array_t", "[128, 8]", "(int2)(i % 128, i / 128)"},
       {"image2d_t", "[64, 16]", "(int2)(i % 64, i / 64)"},
       {"image2d_array_t", "[32, 8, 4]", "(int4)(i % 32, i / 32 % 8, i / 256, 0)"},
       {"image3d_t", "[32, 8, 4]", "(int4)(i % 32, i / 32 % 8, i / 256, 0)"}}));
  CAPTURE(type);
  describe(
      "read_only " + type + " x", "y[i] = read_imagef(x, " + place + ").y;",
      fmt::format(
          R"({{"Name": "x", "Type": "float4", "MemoryType": "Image", "ImageType": "{}", "Size": {}, "AccessType": "ReadOnly", "FillType": "Generator", "DataSource": "i"}})",
          type, size));
  expect_y("4 * i + 1");
  CHECK(verdict("WAY=0") == "right");
}

TEST_CASE_METHOD(Described, "A written image is poisoned and compared, and a sampler is passed") {
  const auto [pixel, extra] = GENERATE(table<std::string, std::string>(
      {{"float4", ""},
       {"float", ""},
       {"uchar4", R"(, "Normalized": true, "ChannelOrder": "BGRA")"}}));
  CAPTURE(pixel);
  const auto image =
      fmt::format(R"("Type": "{}", "MemoryType": "Image", "Size": [32, 32]{})", pixel, extra);
  describe(
      "read_only image2d_t in, write_only image2d_t out, sampler_t s", R"(
      const int2 at = (int2)(i % 32, i / 32);
      y[i] = read_imagef(in, s, (int2)(-1, 0)).x + i;
      if (WAY != 1 || i != 1000) write_imagef(out, at, read_imagef(in, s, at + (WAY == 2)) * 0.5f);
      if (WAY == 3) write_imagef(out, (int2)(0, 32), (float4)1);)",
      fmt::format(
          R"({{"Name": "in", {0}, "AccessType": "ReadOnly", "FillType": "Random"}}, {{"Name": "out", {0}, "AccessType": "WriteOnly"}},
                          {{"Name": "s", "MemoryType": "Sampler", "Addressing": "Clamp"}})",
          image));
  expect_y("i");  // the border is 0
  CHECK(verdict("WAY=0") == "right");
  kernel().erase("ReferenceArguments");
  CHECK(verdict("WAY=0 GROUP=16") == "right");
  CHECK_THAT(verdict("WAY=1"), has("out[1000]"));
  CHECK_THAT(verdict("WAY=2"), has("out["));
  CHECK_THAT(verdict("WAY=3"), has("wrote past out") || has("right"));  // PoCL drops the write
}

TEST_CASE_METHOD(Described, "Vectors and structs are passed by value, and may follow a parameter") {
  describe("float2 a, P p, int per_group, ulong seed",
           "y[i] = a.x * i + a.y + p.count * p.scale + per_group * GROUP + (seed >> 60);",
           R"({"Name": "a", "Type": "float2", "MemoryType": "Scalar", "FillValue": [2, 0.5]},
              {"Name": "p", "Type": "custom", "TypeSize": 8, "Fields": ["uchar", "float"], "MemoryType": "Scalar", "FillValue": [3, 1.5]},
              {"Name": "per_group", "Type": "int32", "MemoryType": "Scalar", "FillValue": "1024 // GROUP"},
              {"Name": "seed", "Type": "uint64", "MemoryType": "Scalar", "FillValue": 13925035116211876495})",
           "typedef struct { uchar count; float scale; } P;");
  expect_y("2 * i + 0.5 + 4.5 + 1024 + 12");
  const auto summary = json();
  CHECK(summary.at("failed") == 0);
  CHECK_THAT(header(),
             has(fmt::format("ADD_ARGUMENT_3_VALUE ({})",
                             1024 / summary.at("best").at("parameters").at("GROUP").get<int>())));
}

TEST_CASE_METHOD(Described, "A mismatch with the declaration is named") {
  const auto [declaration, entry, message] = GENERATE(table<std::string, std::string, std::string>(
      {{"read_only image2d_t x", R"("Type": "float4", "MemoryType": "Vector", "Size": 4)",
        R"(declares x as image2d_t, the file as a buffer)"},
       {"write_only image2d_t x",
        R"("Type": "float4", "MemoryType": "Image", "Size": [2, 2], "AccessType": "ReadOnly")",
        "an image that it writes"},
       {"read_only image3d_t x", R"("Type": "float4", "MemoryType": "Image", "Size": [2, 2])",
        "as image3d_t, the file as image2d_t"},
       {"sampler_t x", R"("Type": "uint64", "MemoryType": "Scalar", "FillValue": 1)",
        R"("MemoryType": "Sampler")"},
       {"float x", R"("Type": "double", "MemoryType": "Scalar", "FillValue": 1)",
        "declares x as float, the file as double"},
       {"float4 x", R"("Type": "float2", "MemoryType": "Scalar", "FillValue": 1)",
        "as float4, the file as a vector of 2 float"},
       {"P x", R"("Type": "custom", "TypeSize": 4, "MemoryType": "Scalar", "FillValue": 1)",
        "as P (8 bytes), the file as a struct of 4 bytes"}}));
  parameters() = Json::parse(R"([{"Name": "GROUP", "Type": "int", "Values": [8]}])");
  describe(declaration, "y[i] = i;", R"({"Name": "x", )" + entry + "}",
           "typedef struct { int a, b; } P;");
  CHECK_THAT(run("tune").err, has(message));
}

TEST_CASE_METHOD(Described,
                 "A buffer's type may follow a parameter, and is held to the reference") {
  parameters().push_back({{"Name", "T"},
                          {"Type", "string"},
                          {"Values", {"float", "double", "half"}},
                          {"Default", "float"}});
  describe(
      "__global T* z", R"(
      const float x = LOAD(i, z);
      y[i] = 2 * x;
      if (WAY == 0 || i != 7) STORE(x + 1, i, z);
      if (WAY == 2 && i == 0) STORE(x, 1024, z);)",
      R"({"Name": "z", "Type": "T", "MemoryType": "Vector", "Size": 1024, "FillType": "Random", "Distribution": "Normal"})",
      "#define LOAD(i, p) (sizeof(T) == 2 ? vload_half(i, (__global half*)p) : sizeof(T) == 4 ? "
      "((__global float*)p)[i] : ((__global double*)p)[i])\n"
      "#define STORE(x, i, p) if (sizeof(T) == 2) vstore_half(x, i, (__global half*)p); else if "
      "(sizeof(T) == 4) ((__global float*)p)[i] = x; else ((__global double*)p)[i] = x");
  CHECK(verdict("T=double") == "right");
  CHECK_THAT(verdict("T=double WAY=1"), has("z[7]"));
  CHECK_THAT(verdict("T=double WAY=2"), has("wrote past z"));
  CHECK_THAT(verdict("T=half"), has("wrong result"));
}

TEST_CASE_METHOD(Described,
                 "The driver may choose the local size, and ragged grids cost no trial") {
  write_source();
  parameters() =
      Json::parse(R"([{"Name": "GROUP", "Type": "int", "Values": [0, 8, 24], "Default": 0}])");
  kernel()["Operations"] = 1024;
  const auto summary = json();
  CHECK(summary.at("baseline").at("parameters").at("GROUP") == 0);
  CHECK(summary.at("evaluated") == 1);
  CHECK(summary.at("failed") == 0);
  CHECK(summary.at("best").at("gflops") > 0);
  CHECK_THAT(summary.at("remark").get<std::string>(), has("ceil(1024 / GROUP) * GROUP"));
}

TEST_CASE_METHOD(Described,
                 "Options follow a parameter, sources are joined, and all errors are told") {
  tuner::write_file(folder / "first.cl", "#define ONE 1\n");
  write_source(
      "\n#pragma unroll loop_unroll_factor\nfor (int j = 0; j < ONE; ++j) y[i] += x[i];\n#ifdef "
      "BAD\none(); two();\n#endif\n"
      "#ifdef LARGE\n__local float t[1 << 24]; t[i] = x[i]; barrier(CLK_LOCAL_MEM_FENCE); y[i] = "
      "t[i / 2];\n#endif");
  kernel()["KernelFile"] = {"first.cl", "add.cl"};
  kernel()["CompilerOptions"] = {"FLAGS"};
  kernel()["LocalSize"]["X"] = 8;
  parameters() = Json::parse(R"([{"Name": "loop_unroll_factor", "Type": "int", "Values": [0]},
      {"Name": "FLAGS", "Type": "string", "Values": ["-cl-mad-enable", "-DBAD", "-DLARGE", "-w"]}])");
  const auto said = run("tune").out;
  CHECK_THAT(said, has("'one'") && has("'two'"));
  // PoCL 6 reports no size for such a kernel, and aborts with its own words.
  CHECK_THAT(said, has("needs 64 MB of local memory") || has("doesn't fit to the local memory"));
  CHECK_THAT(header(), has("COMPILER_OPTIONS \"-") && has("#if loop_unroll_factor > 0"));
}
