#include "tuner/backend/opencl/backend.hpp"

#include <algorithm>
#include <chrono>
#include <map>
#include <utility>

#include "tuner/backend/opencl/api.hpp"
#include "tuner/backend/opencl/binary_cache.hpp"
#include "tuner/backend/opencl/cache_bypass.hpp"
#include "tuner/core/text.hpp"
#include "tuner/job/executor.hpp"

namespace tuner::opencl {
namespace {

constexpr std::size_t probe_bytes = 16;

// What a CompiledProgram points to.
struct Program {
  Owned<cl_program, clReleaseProgram> handle;
  std::map<std::string, Owned<cl_kernel, clReleaseKernel>> kernels;  // made at their first use
  std::map<std::string, KernelDeclaration> declarations;
  std::string source;
  bool is_kept = false;
};

std::string build_log(cl_program program, cl_device_id device) {
  std::size_t size = 0;
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
  std::string log(size, '\0');
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
  return trimmed(log);
}

cl_kernel kernel_of(const CompiledProgram& compiled, const std::string& name) {
  auto& program = *static_cast<Program*>(compiled.handle.get());
  auto& kernel = program.kernels[name];
  cl_int status = CL_SUCCESS;
  if (!kernel) kernel.reset(clCreateKernel(program.handle.get(), name.c_str(), &status));
  if (status == CL_SUCCESS) return kernel.get();
  throw CandidateFailure(Status::build_failed, status == CL_INVALID_KERNEL_NAME
                                                   ? "the source has no kernel named " + name
                                                   : status_text(status));
}

ArgumentType type_of_argument(cl_kernel kernel, cl_uint index) {
  using Kind = ArgumentType::Kind;
  cl_kernel_arg_address_qualifier space = 0;
  cl_kernel_arg_access_qualifier access = CL_KERNEL_ARG_ACCESS_NONE;
  std::array<char, 256> name{};
  clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, nullptr);
  clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof access, &access,
                     nullptr);
  clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME, name.size() - 1, name.data(), nullptr);
  ArgumentType type{space == 0 ? Kind::unknown : Kind::buffer, name.data()};
  if (space == CL_KERNEL_ARG_ADDRESS_PRIVATE) type.kind = Kind::scalar;
  if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) type.kind = Kind::local_memory;
  if (type.name == "sampler_t") type.kind = Kind::sampler;
  if (type.kind == Kind::buffer && !type.name.ends_with('*') &&
      access != CL_KERNEL_ARG_ACCESS_NONE) {
    type.kind = Kind::image;
    type.is_written_image = access != CL_KERNEL_ARG_ACCESS_READ_ONLY;
  }
  return type;
}

}  // namespace

std::string status_text(cl_int status) {
  static const std::map<cl_int, std::string> names{
      {CL_DEVICE_NOT_AVAILABLE, "CL_DEVICE_NOT_AVAILABLE"},
      {CL_MEM_OBJECT_ALLOCATION_FAILURE, "CL_MEM_OBJECT_ALLOCATION_FAILURE"},
      {CL_OUT_OF_RESOURCES, "CL_OUT_OF_RESOURCES"},
      {CL_OUT_OF_HOST_MEMORY, "CL_OUT_OF_HOST_MEMORY"},
      {CL_BUILD_PROGRAM_FAILURE, "CL_BUILD_PROGRAM_FAILURE"},
      {CL_IMAGE_FORMAT_NOT_SUPPORTED, "CL_IMAGE_FORMAT_NOT_SUPPORTED"},
      {CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "CL_INVALID_IMAGE_FORMAT_DESCRIPTOR"},
      {CL_INVALID_IMAGE_SIZE, "CL_INVALID_IMAGE_SIZE"},
      {CL_INVALID_COMMAND_QUEUE, "CL_INVALID_COMMAND_QUEUE"},
      {CL_INVALID_BINARY, "CL_INVALID_BINARY"},
      {CL_INVALID_BUILD_OPTIONS, "CL_INVALID_BUILD_OPTIONS"},
      {CL_INVALID_KERNEL_NAME, "CL_INVALID_KERNEL_NAME"},
      {CL_INVALID_WORK_GROUP_SIZE, "CL_INVALID_WORK_GROUP_SIZE"},
      {CL_INVALID_WORK_ITEM_SIZE, "CL_INVALID_WORK_ITEM_SIZE"},
      {CL_INVALID_BUFFER_SIZE, "CL_INVALID_BUFFER_SIZE"}};
  const auto name = names.find(status);
  const auto code = std::to_string(status);
  return name == names.end() ? "status " + code : name->second + " (" + code + ")";
}

void require(cl_int status, const char* call) {
  if (status != CL_SUCCESS) throw DeviceError(call + (" returned " + status_text(status)));
}

double duration_ms(const Event& first, const Event& last) {
  const auto read = [](const Event& event, cl_profiling_info moment, cl_ulong& ns) {
    return clGetEventProfilingInfo(event.get(), moment, sizeof ns, &ns, nullptr) == CL_SUCCESS;
  };
  cl_ulong start = 0;
  cl_ulong end = 0;
  if (!read(first, CL_PROFILING_COMMAND_START, start) || !read(last, CL_PROFILING_COMMAND_END, end))
    return 0;
  return static_cast<double>(static_cast<std::int64_t>(end - start)) / 1e6;
}

cl_int execution_status(const Event& event) {
  cl_int status = CL_COMPLETE;
  clGetEventInfo(event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return std::min(status, CL_COMPLETE);
}

Backend::Backend(int device_index) {
  const auto devices = all_devices();
  if (device_index >= std::ssize(devices)) throw std::runtime_error("the device has disappeared");
  const auto& located = devices[static_cast<std::size_t>(device_index)];
  device_ = describe(located, device_index);
  device_id_ = located.device();

  cl_int status = CL_SUCCESS;
  context_.reset(clCreateContext(nullptr, 1, &device_id_, nullptr, nullptr, &status));
  require(status, "clCreateContext");
  queue_.reset(
      clCreateCommandQueue(context_.get(), device_id_, CL_QUEUE_PROFILING_ENABLE, &status));
  require(status, "clCreateCommandQueue");
  probe_buffer_ = allocate(probe_bytes);
}

CompiledProgram Backend::compile(const std::string& source, const CompileOptions& options) const {
  const auto whole = source + CacheBypass::suffix();
  const char* text = whole.c_str();
  const auto program = std::make_shared<Program>();
  program->source = source;
  cl_int status = CL_SUCCESS;
  program->handle.reset(clCreateProgramWithSource(context_.get(), 1, &text, nullptr, &status));
  require(status, "clCreateProgramWithSource");
  const auto flags = options.flags + (options.keeps_argument_types ? " -cl-kernel-arg-info" : "");
  status = clBuildProgram(program->handle.get(), 1, &device_id_, flags.c_str(), nullptr, nullptr);
  if (status == CL_SUCCESS) return {program};
  const auto log = build_log(program->handle.get(), device_id_);
  throw CandidateFailure(Status::build_failed, log.empty() ? status_text(status) : errors_in(log),
                         log);
}

// It is read once, because the driver adds the local memory of the arguments that have been set.
KernelDeclaration Backend::declaration(const CompiledProgram& program,
                                       const std::string& kernel_name) const {
  auto* const kernel = kernel_of(program, kernel_name);
  auto& known = static_cast<Program*>(program.handle.get())->declarations;
  if (known.contains(kernel_name)) return known.at(kernel_name);
  cl_uint count = 0;
  cl_ulong local_bytes = 0;
  require(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr),
          "clGetKernelInfo");
  clGetKernelWorkGroupInfo(kernel, device_id_, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_bytes,
                           &local_bytes, nullptr);
  auto& found = known[kernel_name] = {.local_bytes = local_bytes};
  for (cl_uint i = 0; i < count; ++i) found.arguments.push_back(type_of_argument(kernel, i));
  return found;
}

void Backend::keep_binary(const CompiledProgram& compiled) const {
  auto& program = *static_cast<Program*>(compiled.handle.get());
  if (std::exchange(program.is_kept, true)) return;
  std::size_t size = 0;
  clGetProgramInfo(program.handle.get(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
  std::string binary(size, '\0');
  char* bytes = binary.data();
  if (size > 0 && clGetProgramInfo(program.handle.get(), CL_PROGRAM_BINARIES, sizeof bytes,
                                   static_cast<void*>(&bytes), nullptr) == CL_SUCCESS)
    store_binary({device_.name, device_.platform_version, device_.driver, program.source}, binary);
}

Buffer Backend::allocate(std::size_t bytes) const {
  cl_int status = CL_SUCCESS;
  auto* const memory = clCreateBuffer(context_.get(), CL_MEM_READ_WRITE, bytes, nullptr, &status);
  require(status, "clCreateBuffer");
  return {{memory, clReleaseMemObject}};
}

Buffer Backend::slice(const Buffer& whole, std::size_t offset, std::size_t bytes) const {
  const cl_buffer_region region{offset, bytes};
  cl_int status = CL_SUCCESS;
  auto* const memory = clCreateSubBuffer(memory_of(whole), CL_MEM_READ_WRITE,
                                         CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
  require(status, "clCreateSubBuffer");
  return {{memory, clReleaseMemObject}};
}

void Backend::write(const Buffer& to, std::size_t offset, std::span<const std::byte> data) const {
  require(clEnqueueWriteBuffer(queue(), memory_of(to), CL_TRUE, offset, data.size(), data.data(), 0,
                               nullptr, nullptr),
          "clEnqueueWriteBuffer");
  wait();
}

void Backend::read(const Buffer& from, std::size_t offset, std::span<std::byte> data) const {
  require(clEnqueueReadBuffer(queue(), memory_of(from), CL_TRUE, offset, data.size(), data.data(),
                              0, nullptr, nullptr),
          "clEnqueueReadBuffer");
}

void Backend::copy(const Buffer& from, const Buffer& to, std::size_t bytes) const {
  require(clEnqueueCopyBuffer(queue(), memory_of(from), memory_of(to), 0, 0, bytes, 0, nullptr,
                              nullptr),
          "clEnqueueCopyBuffer");
  wait();
}

void Backend::fill(const Buffer& to, std::size_t offset, std::size_t bytes, std::byte value) const {
  const std::vector pattern(fill_unit, value);  // many times faster than a pattern of one byte
  require(clEnqueueFillBuffer(queue(), memory_of(to), pattern.data(), pattern.size(), offset, bytes,
                              0, nullptr, nullptr),
          "clEnqueueFillBuffer");
  wait();
}

void Backend::set_argument(cl_kernel kernel, cl_uint index, const KernelArgument& argument) const {
  cl_int status = CL_SUCCESS;
  if (const auto* scalar = std::get_if<std::string>(&argument.value)) {
    status = clSetKernelArg(kernel, index, scalar->size(), scalar->data());
  } else if (const auto* local = std::get_if<LocalMemory>(&argument.value)) {
    status = clSetKernelArg(kernel, index, local->bytes, nullptr);
  } else if (const auto* sampler = std::get_if<Sampler>(&argument.value)) {
    auto* const handle = sampler_for(*sampler);
    status = clSetKernelArg(kernel, index, sizeof(cl_sampler), &handle);
  } else {
    const auto* image = std::get_if<Image>(&argument.value);
    void* const memory =
        (image != nullptr ? image->handle : std::get<Buffer>(argument.value).handle).get();
    status = clSetKernelArg(kernel, index, sizeof(cl_mem), &memory);
  }
  if (status == CL_SUCCESS) return;
  throw DeviceError("the kernel declares " + argument.name +
                    " otherwise than the file does: " + status_text(status));
}

Sample Backend::launch(const CompiledProgram& program, std::span<const KernelLaunch> launches,
                       Events events) const {
  Event first;
  Event later;
  const auto began = std::chrono::steady_clock::now();
  for (const auto& [kernel_name, grid, arguments] : launches) {
    auto* const kernel = kernel_of(program, kernel_name);
    for (cl_uint i = 0; i < arguments.size(); ++i) set_argument(kernel, i, arguments[i]);
    cl_event event = nullptr;
    require(clEnqueueNDRangeKernel(queue(), kernel, grid.dimensions, nullptr, grid.global.data(),
                                   grid.local[0] == 0 ? nullptr : grid.local.data(), 0, nullptr,
                                   events == Events::timed ? &event : nullptr),
            "clEnqueueNDRangeKernel");
    (first ? later : first).reset(event);
  }
  wait();
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - began;
  if (!first) return {.host_ms = took.count()};
  const auto& last = later ? later : first;
  require(execution_status(last), "the kernel");
  return {.device_ms = std::max(0.0, duration_ms(first, last)), .host_ms = took.count()};
}

void Backend::set_symbol(const CompiledProgram& /*program*/, const std::string& name,
                         const Buffer& /*from*/, std::size_t /*bytes*/) const {
  throw DeviceError("OpenCL has no symbols, such as " + name);
}

// A kernel, unlike a fill, runs on all cores of a processor.
void Backend::flush_cache() const {
  if (!flusher_.handle) {
    constexpr std::size_t item_bytes = 64;
    constexpr std::size_t step = 1024;
    const auto bytes = std::min(device_.is_cpu() ? cpu_flush_bytes() : gpu_flush_bytes,
                                static_cast<std::size_t>(device_.max_allocation / 2));
    const auto items = bytes / item_bytes / step * step;
    flush_ = {"touch", {1, {items}}, {{"all", allocate(items * item_bytes)}}};
    flusher_ =
        compile("__kernel void touch(__global uint16* all) { all[get_global_id(0)] += 1u; }", {});
  }
  launch(flusher_, {&flush_, 1}, Events::timed);
}

void Backend::wait() const { require(clFinish(queue()), "clFinish"); }

void Backend::probe() const {
  std::array<std::byte, probe_bytes> sent{};
  std::array<std::byte, probe_bytes> received{};
  sent.fill(std::byte{0xA5});
  write(probe_buffer_, 0, sent);
  read(probe_buffer_, 0, received);
  if (sent != received)
    throw std::runtime_error("the device does not return what is written to it");
}

}  // namespace tuner::opencl
