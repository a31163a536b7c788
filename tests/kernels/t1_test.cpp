// Reading T1 files, without a device.
#include "kernels/catalogue.hpp"
#include "kernels/spec/checks/bounds.hpp"
#include "kernels/spec/checks/rewrite.hpp"
#include "kernels/spec/program_text.hpp"
#include "kernels/spec/sizes.hpp"
#include "kernels/spec/t1/reader.hpp"
#include "kernels/spec/user_kernel.hpp"
#include "tests/support/own_kernel.hpp"

using namespace tests;
using namespace tuner;
using namespace tuner::kernels::spec;

namespace {

struct T1File : OwnKernel {
  T1File() { write_source(); }

  // As a worker gets it.
  [[nodiscard]] KernelSpec read() const {
    return deserialise(serialise(read_spec({problem.dump(), "p.json"})));
  }

  [[nodiscard]] Problem open() const {
    write_file(path, problem.dump());
    return open_t1(path);
  }

  [[nodiscard]] Shape identity() const { return open().arguments; }

  [[nodiscard]] Grid launch(const std::string& set) const {
    const auto specification = read();
    return specification.program.launch.grid(
        specification.parameters.operands(parse_assignments(set)));
  }
};

}  // namespace

TEST_CASE_METHOD(T1File, "Each dialect gives its own launch") {
  using Sizes = std::array<std::size_t, 3>;
  kernel()["GlobalSize"] = {{"X", "65 / 2"}, {"Y", 3}};
  CHECK(launch("WAY=0 GROUP=8").global == Sizes{32, 3, 1});
  CHECK(launch("WAY=0 GROUP=8").dimensions == 2);
  CHECK_THROWS_WITH(launch("WAY=0 GROUP=7"), has("no multiple"));
  kernel()["GlobalSizeType"] = "CUDA";
  CHECK(launch("WAY=0 GROUP=8").global == Sizes{256, 3, 1});
  kernel()["ProblemSize"] = {100, 5};
  kernel()["GridDivX"] = {"GROUP", "WAY + 1"};
  CHECK(launch("WAY=1 GROUP=8").global == Sizes{56, 5, 1});
  kernel()["Arguments"][0]["Size"] = "ProblemSize[0] + max(GROUP) - 1";
  CHECK(read().arguments[0].count == 115);
}

TEST_CASE_METHOD(T1File, "An error names the file, the key and the position") {
  const auto [pointer, value, message] = GENERATE(table<std::string, Json, std::string>(
      {{"/ConfigurationSpace/TuningParameters/1/Values", "[8, 16",
        "TuningParameters[1].Values: expected ']' at position 7"},
       {"/ConfigurationSpace/TuningParameters/1/Values", "[-1]", "'-1' is no uint"},
       {"/ConfigurationSpace/TuningParameters/1/Name", "A B", "is no name that C allows"},
       {"/ConfigurationSpace/TuningParameters/1/Name", "WAY", "WAY is given twice"},
       {"/ConfigurationSpace/Conditions/0/Expression", "WAY < 10**99",
        "Conditions[0].Expression: the result is too large"},
       {"/KernelSpecification/LocalSize/X", "__import__('os')",
        "LocalSize.X: there is no function"},
       {"/KernelSpecification/Language", "HIP", "only OpenCL and CUDA"},
       {"/ReferenceArguments/0/TargetName", "y", "belongs in KernelSpecification"},
       {"/KernelSpecification/Arguments/0/DataSource", "i", "needs the FillType"},
       {"/KernelSpecification/KernelFile", "gone.cl", "KernelFile: there is no file"},
       {"/KernelSpecification/Arguments/0/Size", "10**12", "over a fifth of this machine's"},
       {"/KernelSpecification/Arguments/0/AccessType", "ReadOnly", "no result could be checked"},
       {"/KernelSpecification/Arguments/1/FillType", "Script", "'Script' is none of"},
       {"/KernelSpecification/Arguments/1/DataSource", "1 / i",
        "division by zero at position 3"}}));
  problem[Json::json_pointer(pointer)] = value;
  CHECK_THROWS_WITH(identity(), has(path + ": ") && has(message));
}

TEST_CASE_METHOD(T1File, "A string cannot leave its definition") {
  parameters()[0] = {{"Name", "WAY"}, {"Type", "string"}, {"Values", {"a\n#define b"}}};
  CHECK_THROWS_WITH(read(), has("cannot stand in a #define"));
  CHECK(definition_lines({{"A", 2.0}, {"B", true}}) == "#define A 2.0\n#define B 1\n");
}

TEST_CASE_METHOD(T1File, "The identity follows the options and the arguments, and not the space") {
  const auto before = identity();
  parameters()[1]["Values"] = "[4, 8, 16, 32]";
  problem.erase("Budget");
  kernel()["kernelfile"] = kernel()["KernelFile"];
  kernel().erase("KernelFile");
  CHECK(identity() == before);
  const auto [pointer, value] =
      GENERATE(table<std::string, Json>({{"/CompilerOptions/0", "-cl-mad-enable"},
                                         {"/Arguments/0/FillValue", 2},
                                         {"/GlobalSize/X", 512},
                                         {"/ValidationThreshold", 0.1}}));
  kernel()[Json::json_pointer(pointer)] = value;
  CHECK(identity() != before);
}

TEST_CASE_METHOD(T1File, "The identity stays that under which users' results are stored") {
  CHECK(to_text(identity()) == "source=6510faad46147aae");
}

TEST_CASE_METHOD(T1File,
                 "A file is read anew at each opening, and its kernel goes with its problem") {
  auto before = open();
  write_source("y[i] -= x[i];");
  const auto after = open();
  CHECK(after.arguments != before.arguments);
  CHECK(&kernels::kernel_for(before) == before.user_kernel.get());
  CHECK_THAT(before.user_kernel->spec().program.source, has("+="));
  CHECK(reopen_t1(before, path) == before);
  CHECK_FALSE(reopen_t1({before.kernel, before.precision, before.arguments}, path).has_value());
  CHECK(reopen_t1({after.kernel, after.precision, after.arguments}, path).has_value());

  const auto attached = before.attachments.at(role_at({}, attachment::spec));
  before = {};
  CHECK_FALSE(std::filesystem::exists(attached));
}

TEST_CASE_METHOD(T1File, "A parameter that only a size reads is in use") {
  const auto remark = [&] { return open().user_kernel->remark({}); };
  CHECK_THAT(remark(), has("WAY is unused") && !has("GROUP"));
  kernel()["GlobalSize"]["X"] = "1024 // (WAY + 1)";
  CHECK(remark().empty());
}

TEST_CASE_METHOD(T1File, "A CUDA problem is counted exactly, however large") {
  kernel()["Language"] = "CUDA";
  kernel()["KernelFile"] = "absent.cu";
  for (const std::string name : {"A", "B", "C", "D"})
    parameters().push_back({{"Name", name}, {"Type", "int"}, {"Values", "range(300)"}});
  problem["ConfigurationSpace"]["Conditions"] = {{{"Expression", "A < D"}},
                                                 {{"Expression", "C == D or WAY"}}};
  const auto space = json("space");
  CHECK(space.at("size") == 2LL * 300 * (300 * 299 / 2) * 301);
  CHECK(space.at("exact") == true);
  CHECK(run("tune").status == 2);
}

TEST_CASE("Each tolerance has its meaning") {
  using Method = Tolerance::Method;
  const auto passes = [](const Tolerance& tolerance, const std::vector<float>& actual) {
    const std::vector<float> right{100, 100, 0, NAN};
    const auto output = [](const std::vector<float>& values) {
      return Output(Layout(ElementType{}), Comparison::elements, std::as_bytes(std::span(values)));
    };
    std::vector<double> bounds(right.size());
    const double allowance = apply_tolerance(tolerance, output(right), true, bounds);
    return !judge(output(actual), {output(right).bytes(), bounds, allowance}).fault;
  };
  const Tolerance relative{Method::relative};
  CHECK(passes(relative, {100.09F, 100, 0.004F, -NAN}));
  CHECK_FALSE(passes(relative, {100.11F, 100, 0, NAN}));
  CHECK_FALSE(passes(relative, {100, 100, 0.006F, NAN}));
  CHECK_FALSE(passes(relative, {100, NAN, 0, NAN}));
  CHECK(passes({Method::absolute, 1.5}, {101, 101, 0, NAN}));
  CHECK_FALSE(passes({Method::summed, 1.5}, {101, 101, 0, NAN}));
}

TEST_CASE("Promotion changes types, constants and approximations, and no other name") {
  CHECK(
      promoted_to_double("float4 floats = 1.5e-3f * 2.f + native_sqrt(v.f) + convert_float(0x1f);",
                         Language::opencl)
          .ends_with("double4 floats = 1.5e-3 * 2. + sqrt(v.f) + convert_double(0x1f);"));
}
