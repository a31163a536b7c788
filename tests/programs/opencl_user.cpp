// An ordinary OpenCL program. Each argument names a scenario, for which it prints a line with a
// hash of the results.
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <future>
#include <iostream>
#include <map>
#include <numeric>

namespace {

// `swap` walks through memory against its first axis, so the local size matters much.
const std::string source = R"(
  kernel void swap(global float* out, global const float* in, float factor) {
    const size_t i = get_global_id(0) * get_global_size(1) + get_global_id(1);
    out[i] = factor * in[i] + EXTRA;
  }
  kernel void reveal(global float* out, global const float* in) {
    const size_t i = get_global_id(0) * get_global_size(1) + get_global_id(1);
    out[i] = in[i] + get_local_id(0) + get_local_size(1);
  }
  kernel void mirror(read_only image2d_t in, write_only image2d_t out, sampler_t edge, int2 shift) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, read_imagef(in, edge, shift - at));
  })";

constexpr std::size_t side = 1024;
constexpr std::size_t bytes = side * side * sizeof(float);
const cl::NDRange square(side, side);

std::string options() {
  const char* extra = std::getenv("EXTRA");
  return std::string("-DEXTRA=") + (extra != nullptr ? extra : "0");
}

class Scenario {
 public:
  explicit Scenario(cl_command_queue_properties properties = 0) : queue(context, properties) {}

  void build() { (program = cl::Program(context, source)).build(options().c_str()); }

  void load(const cl::Program::Binaries& binaries) {
    (program = cl::Program(context, context.getInfo<CL_CONTEXT_DEVICES>(), binaries)).build();
  }

  [[nodiscard]] cl::Buffer buffer(std::size_t size = bytes, cl_mem_flags flags = 0) const {
    std::vector<float> data(size / sizeof(float));
    std::iota(data.begin(), data.end(), 1000.5F);
    return {context, flags | CL_MEM_COPY_HOST_PTR, size, data.data()};
  }

  [[nodiscard]] cl::Kernel kernel(const char* name, const auto&... arguments) const {
    cl::Kernel made(program, name);
    cl_uint index = 0;
    (made.setArg(index++, arguments), ...);
    return made;
  }

  void launch(const cl::Kernel& kernel, const cl::NDRange& local = cl::NullRange,
              int times = 10) const {
    for (int i = 0; i < times; ++i)
      queue.enqueueNDRangeKernel(kernel, cl::NullRange, square, local);
  }

  [[nodiscard]] std::size_t hash(const cl::Buffer& of) const {
    std::string data(of.getInfo<CL_MEM_SIZE>(), '\0');
    queue.enqueueReadBuffer(of, CL_TRUE, 0, data.size(), data.data());
    return std::hash<std::string>()(data);
  }

  [[nodiscard]] std::size_t swapped(const cl::NDRange& local = cl::NullRange) const {
    const auto out = buffer();
    const auto in = buffer(bytes, CL_MEM_HOST_NO_ACCESS);
    launch(kernel("swap", out, in, 1.5F), local);
    return hash(out);
  }

  cl::Context context{CL_DEVICE_TYPE_ALL};
  cl::CommandQueue queue;
  cl::Program program;
};

Scenario built(cl_command_queue_properties properties = 0) {
  Scenario made(properties);
  made.build();
  return made;
}

std::size_t threads() {
  const auto ours = built();  // PoCL cannot be started by two threads at once
  auto other = std::async(std::launch::async, [] { return built().swapped(); });
  return ours.swapped() + other.get();
}

std::size_t sub_buffers(std::size_t second_start) {
  const auto it = built();
  auto whole = it.buffer(2 * bytes);
  const auto part = [&](std::size_t start) {
    const cl_buffer_region region{start, bytes};
    return whole.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region);
  };
  const auto out = part(0);
  const auto in = part(second_start);
  it.launch(it.kernel("swap", out, in, 1.5F));
  return it.hash(whole);
}

// The launch waits for the host, which first waits for a later command. The output is overwritten
// as soon as the launch has ended.
std::size_t user_event(bool is_indirect) {
  const auto it = built(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const auto out = it.buffer();
  const auto in = it.buffer();
  const auto kept = it.buffer();
  cl::UserEvent gate(it.context);
  std::vector<cl::Event> last{gate};
  const auto then = [&](const auto& enqueue) {
    cl::Event next;
    enqueue(&next);
    last = {next};
  };
  if (is_indirect) then([&](auto* event) { it.queue.enqueueMarkerWithWaitList(&last, event); });
  then([&](auto* event) {
    it.queue.enqueueNDRangeKernel(it.kernel("swap", out, in, 1.5F), {0, 16}, {side, side - 16},
                                  cl::NullRange, &last, event);
  });
  const auto launched = last.front();
  then([&](auto* event) { it.queue.enqueueCopyBuffer(out, kept, 0, 0, bytes, &last, event); });
  then([&](auto* event) { it.queue.enqueueFillBuffer(out, 0.0F, 0, bytes, &last, event); });
  std::array<float, 4> before{};
  cl::Event read;
  it.queue.enqueueReadBuffer(it.buffer(sizeof before), CL_FALSE, 0, sizeof before, before.data(),
                             nullptr, &read);
  read.wait();
  gate.setStatus(CL_COMPLETE);
  it.queue.finish();
  cl_ulong time = 0;
  const auto status =
      clGetEventProfilingInfo(launched(), CL_PROFILING_COMMAND_END, sizeof time, &time, nullptr);
  return it.hash(kept) + launched.getInfo<CL_EVENT_COMMAND_TYPE>() +
         it.queue.getInfo<CL_QUEUE_PROPERTIES>() + static_cast<std::size_t>(-status);
}

std::size_t reveal() {
  const auto it = built();
  const auto out = it.buffer();
  const auto in = it.buffer();
  it.launch(it.kernel("reveal", out, in));
  return it.hash(out);
}

std::size_t image() {
  const auto it = built();
  std::string pixels(std::size_t{64} * 32 * 4, '\0');
  std::iota(pixels.begin(), pixels.end(), 0);
  const cl::ImageFormat format(CL_RGBA, CL_UNORM_INT8);
  const cl::Image2D in(it.context, CL_MEM_COPY_HOST_PTR, format, 64, 32, 0, pixels.data());
  const cl::Image2D out(it.context, CL_MEM_WRITE_ONLY, format, 64, 32);
  const cl::Sampler edge(it.context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST);
  it.queue.enqueueNDRangeKernel(it.kernel("mirror", in, out, edge, cl_int2{{60, 31}}),
                                cl::NullRange, {64, 32});
  it.queue.enqueueReadImage(out, CL_TRUE, {0, 0, 0}, {64, 32, 1}, 0, 0, pixels.data());
  return std::hash<std::string>()(pixels);
}

// It writes its cache only if there is none.
std::size_t cached() {
  Scenario it;
  std::ifstream in("program.bin", std::ios::binary);
  const std::vector<unsigned char> binary(std::istreambuf_iterator<char>(in), {});
  binary.empty() ? it.build() : it.load({binary});
  if (binary.empty()) {
    const auto made = it.program.getInfo<CL_PROGRAM_BINARIES>().front();
    std::ofstream("program.bin", std::ios::binary)
        .write(reinterpret_cast<const char*>(made.data()), std::ssize(made));
  }
  return it.swapped({side, 1});
}

}  // namespace

int main(int count, char** words) try {
  const std::map<std::string, std::function<std::size_t()>> scenarios{
      {"plain", [] { return built().swapped(); }},
      {"slow", [] { return built().swapped({side, 1}); }},
      {"threads", threads},
      {"sub-buffers", [] { return sub_buffers(bytes); }},
      {"in-place", [] { return sub_buffers(0); }},
      {"overlap", [] { return sub_buffers(bytes / 2); }},
      {"user-event", [] { return user_event(true); }},
      {"gated", [] { return user_event(false); }},
      {"reveal", reveal},
      {"image", image},
      {"cached", cached}};
  for (int i = 1; i < count; ++i) std::cout << words[i] << ' ' << scenarios.at(words[i])() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
