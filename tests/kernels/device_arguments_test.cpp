// The runs that a meter sees, on a device that has no meter.
#include "kernels/spec/device_arguments.hpp"

#include <cstring>

#include "kernels/spec/t1/reader.hpp"
#include "kernels/spec/user_kernel.hpp"
#include "tests/support/own_kernel.hpp"
#include "tuner/backend/opencl/backend.hpp"

using namespace tests;
using namespace tuner;
using namespace tuner::kernels::spec;

TEST_CASE_METHOD(OwnKernel,
                 "Timed and metered runs cannot skip work by what is left in scratch memory") {
  write_file(folder / "add.cl", R"(
    __kernel void add(__global float* y, __global const float* x, __global float* kept) {
      const int i = get_global_id(0);
      if (kept[i] == 2) return;
      float sum = x[i];
      for (int step = 0; step < 2000; ++step) sum = cos(sum);
      kept[i] = 2;
      y[i] += sum < 2;
    })");
  kernel()["Arguments"].push_back(
      {{"Name", "kept"}, {"Type", "float"}, {"MemoryType", "Scratch"}, {"Size", 1024}});
  write_file(path, problem.dump());
  const auto spec = open_t1(path).user_kernel->spec();
  const auto set = parse_assignments("WAY=0 GROUP=8");
  Inputs inputs;
  for (const auto& each : spec.arguments)
    inputs.push_back({each.layout(), std::string(4096, '\0'), each.type.guard(0)});
  const opencl::Backend backend(0);
  const auto program = backend.compile(spec.source(spec.program, set), {});
  const auto dispatches = spec.dispatches(spec.program, set);
  DeviceArguments arguments(backend, spec, inputs);
  const auto whole_runs = [&] {
    arguments.read_back();
    float count = 0;
    std::memcpy(&count, arguments.collected(0).data(), sizeof count);
    return count;
  };

  arguments.adapt(set, false);
  arguments.execute(program, dispatches);
  arguments.execute(program, dispatches);  // which restores y
  CHECK(whole_runs() == 1);
  arguments.repeat(program, dispatches, 20, "000");  // as the meter settles
  CHECK(whole_runs() == 1);
  arguments.repeat(program, dispatches, 5, "000");
  CHECK(whole_runs() == 6);
}
