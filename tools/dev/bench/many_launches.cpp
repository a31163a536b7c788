// The host's time for one clEnqueueNDRangeKernel, to be compared with and without `tuner run`. The
// launches wait for a user event meanwhile, so that the driver's threads are idle.
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <fmt/core.h>

#include <CL/opencl.hpp>
#include <algorithm>
#include <chrono>

int main() try {
  constexpr std::size_t side = 128;
  constexpr int launches = 50;
  const cl::Context context(CL_DEVICE_TYPE_ALL);
  const cl::CommandQueue queue(context);
  const cl::Program program(context, R"(kernel void fill(global int* x) {
    x[get_global_id(0) * get_global_size(1) + get_global_id(1)] = get_global_id(0); })",
                            true);
  const cl::Buffer buffer(context, CL_MEM_READ_WRITE, side * side * sizeof(cl_int));
  cl::Kernel kernel(program, "fill");
  kernel.setArg(0, buffer);
  std::vector<double> times_us(301);
  for (auto& time_us : times_us) {
    cl::UserEvent gate(context);
    const std::vector<cl::Event> gates{gate};
    queue.enqueueMarkerWithWaitList(&gates);
    const auto began = std::chrono::steady_clock::now();
    for (int i = 0; i < launches; ++i)
      queue.enqueueNDRangeKernel(kernel, cl::NullRange, {side, side}, {side, 1});
    time_us = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - began)
                  .count() /
              launches;
    gate.setStatus(CL_COMPLETE);
    queue.finish();
  }
  std::ranges::sort(times_us);
  fmt::print("{:.3f} µs\n", times_us[times_us.size() / 2]);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
