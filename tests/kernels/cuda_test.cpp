// CUDA without a card: T1 files, and the real NVRTC. tests/python/cuda_test.py launches kernels.
#include "kernels/spec/t1/reader.hpp"
#include "kernels/spec/user_kernel.hpp"
#include "tests/support/own_kernel.hpp"
#include "tests/support/skip.hpp"
#include "tuner/backend/cuda/compiler.hpp"
#include "tuner/core/error.hpp"
#include "tuner/job/executor.hpp"

using namespace tests;
using namespace tuner;
using namespace tuner::kernels::spec;

namespace {

constexpr int capability = 90;
const std::string fir_file = SOURCE_FOLDER "/configs/examples/fir.json";

std::unique_ptr<cuda::Compiler> nvrtc() {
  try {
    return std::make_unique<cuda::Compiler>(13);
  } catch (const DeviceError& error) {
    skip(error.what());
    return nullptr;
  }
}

struct CudaFile : OwnKernel {
  CudaFile() {
    write_source();
    kernel()["Language"] = "CUDA";
  }

  [[nodiscard]] Problem open() const {
    write_file(path, problem.dump());
    return open_t1(path);
  }

  [[nodiscard]] std::size_t threads() const {
    const auto spec = open().user_kernel->spec();
    return spec.dispatches(spec.program, parse_assignments("WAY=0 GROUP=8"))[0].grid.global[0];
  }
};

}  // namespace

TEST_CASE_METHOD(CudaFile, "A CUDA file counts blocks, unless it says that it counts threads") {
  CHECK(threads() == 8192);
  kernel()["GlobalSizeType"] = "OpenCL";
  CHECK(threads() == 1024);
}

TEST_CASE_METHOD(CudaFile, "One source has other results in each language") {
  kernel()["GlobalSizeType"] = "OpenCL";
  const auto in_cuda = open().arguments;
  kernel()["Language"] = "OpenCL";
  CHECK(open().arguments != in_cuda);
}

TEST_CASE_METHOD(CudaFile, "A benchmark's whole numbers are macros") {
  problem["BenchmarkConfig"] = {{"PRECISION", 32}, {"backend", "nvrtc"}, {"a -G", 1}};
  CHECK(open().user_kernel->spec().program.options == " -DPRECISION=32");
}

TEST_CASE_METHOD(CudaFile, "A struct's fields are aligned as in CUDA") {
  kernel()["Arguments"][0].update(
      {{"Type", "custom"}, {"TypeSize", 64}, {"Fields", {"float3", "float", "int32", "double4"}}});
  CHECK(open().user_kernel->spec().arguments[0].layout().members.back().offset == 56);
  kernel()["Arguments"][0].update({{"TypeSize", 48}, {"Fields", {"float", "double4"}}});
  CHECK(open().user_kernel->spec().arguments[0].layout().members.back().offset == 40);
}

TEST_CASE_METHOD(CudaFile, "What a language lacks is refused by name") {
  auto& x = kernel()["Arguments"][1];
  x["MemoryType"] = "Local";
  CHECK_THROWS_WITH(open(), has("SharedMemory"));
  x["MemoryType"] = "Symbol";
  CHECK(open().user_kernel->spec().arguments[1].symbol == "x");
  x["AccessType"] = "ReadWrite";
  CHECK_THROWS_WITH(open(), has("not read back"));
  kernel()["Language"] = "OpenCL";
  CHECK_THROWS_WITH(open(), has("OpenCL has no symbols"));
}

TEST_CASE_METHOD(CudaFile, "A device without CUDA refuses the problem") {
  const auto outcome = run("tune --device 0");
  CHECK(outcome.status != 0);
  CHECK_THAT(outcome.err, has("CUDA"));
}

TEST_CASE("The example compiles, with its template and its symbol", "[optional][nvrtc]") {
  const auto compiler = nvrtc();
  if (!compiler) return;
  const auto spec = open_t1(fir_file).user_kernel->spec();
  std::vector<std::int64_t> registers;
  for (const char* outputs : {"1", "17"}) {
    const auto set = parse_assignments(fmt::format("BLOCK=1024 UNROLL=4 OUTPUTS={}", outputs));
    const auto name = spec.dispatches(spec.program, set)[0].kernel_name;
    CHECK(name == fmt::format("fir<float, {}>", outputs));
    const auto binary =
        compiler->compile(spec.source(spec.program, set),
                          {.kernels = {name, "plain_fir"}, .symbols = {"weights"}}, capability);
    CHECK(binary.code.starts_with("\177ELF"));
    CHECK(binary.mangled_names.at(name).starts_with(fmt::format("_Z3firIfLi{}E", outputs)));
    CHECK(binary.mangled_names.at("weights") == "weights");
    registers.push_back(integer(binary.declarations.at(name).metrics, registers_metric));
  }
  CHECK(registers[0] < registers[1]);
  CHECK(spec.shared_bytes(parse_assignments("BLOCK=1024 UNROLL=4 OUTPUTS=17")) == 69888);
}

TEST_CASE("The compiler tells a kernel's arguments and resources", "[optional][nvrtc]") {
  const auto compiler = nvrtc();
  if (!compiler) return;
  const auto kernel =
      compiler
          ->compile(R"(
    #include <stdint.h>
    typedef double real;
    struct Pair { float a; int b; };
    namespace demo {
    __global__ void k(real* __restrict__ out, const float3* in, uint64_t n, Pair pair) {
      __shared__ real staged[100];
      staged[threadIdx.x] = in[threadIdx.x].x + pair.a;
      __syncthreads();
      out[threadIdx.x] = staged[n];
    }})",
                    {.flags = "-O3 -Xptxas -O2", .kernels = {"demo::k"}}, capability)
          .declarations.at("demo::k");
  std::vector<std::string> names;
  for (const auto& argument : kernel.arguments) names.push_back(argument.name);
  CHECK(names == Words{"double*", "float3*", "unsigned long", "Pair"});
  CHECK(kernel.arguments.back().bytes == 8);
  CHECK(kernel.local_bytes == 800);
  CHECK(integer(kernel.metrics, spills_metric) == 0);
}

TEST_CASE("A source that does not compile gives its cause", "[optional][nvrtc]") {
  const auto compiler = nvrtc();
  if (!compiler) return;
  const auto compile = [&](const std::string& source) {
    return compiler->compile(source, {.kernels = {"k"}}, capability);
  };
  CHECK_THROWS_WITH(compile("__global__ void k(int* x) { *x = absent; }"), has("absent"));
  CHECK_THROWS_WITH(compile("__global__ void other() {}"), has("no kernel or symbol named k"));
}
