#include "tuner/backend/opencl/queue.hpp"

#include <array>
#include <cstdint>
#include <map>

#include "tuner/backend/opencl/api.hpp"

namespace tuner::opencl {
namespace {

constexpr std::size_t probe_bytes = 16;

}  // namespace

std::string status_text(cl_int status) {
  static const std::map<cl_int, std::string> names{
      {CL_DEVICE_NOT_AVAILABLE, "CL_DEVICE_NOT_AVAILABLE"},
      {CL_MEM_OBJECT_ALLOCATION_FAILURE, "CL_MEM_OBJECT_ALLOCATION_FAILURE"},
      {CL_OUT_OF_RESOURCES, "CL_OUT_OF_RESOURCES"},
      {CL_OUT_OF_HOST_MEMORY, "CL_OUT_OF_HOST_MEMORY"},
      {CL_BUILD_PROGRAM_FAILURE, "CL_BUILD_PROGRAM_FAILURE"},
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
  if (status != CL_SUCCESS) throw Error(call, status);
}

double duration_ms(const Event& event) { return duration_ms(event, event); }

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

Queue::Queue(int device_index) {
  const auto devices = all_devices();
  if (device_index >= std::ssize(devices)) throw std::runtime_error("the device has disappeared");
  const auto& device = devices[static_cast<std::size_t>(device_index)].device;
  device_ = device();
  is_cpu_ = (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) != 0;

  cl_int status = CL_SUCCESS;
  context_.reset(clCreateContext(nullptr, 1, &device_, nullptr, nullptr, &status));
  require(status, "clCreateContext");
  queue_.reset(clCreateCommandQueue(context_.get(), device_, CL_QUEUE_PROFILING_ENABLE, &status));
  require(status, "clCreateCommandQueue");
  probe_buffer_ = allocate(probe_bytes);
}

Buffer Queue::allocate(std::size_t bytes) const {
  cl_int status = CL_SUCCESS;
  Buffer buffer(clCreateBuffer(context_.get(), CL_MEM_READ_WRITE, bytes, nullptr, &status));
  require(status, "clCreateBuffer");
  return buffer;
}

void Queue::write(const Buffer& buffer, std::size_t offset, std::span<const std::byte> data) const {
  require(clEnqueueWriteBuffer(handle(), buffer.get(), CL_TRUE, offset, data.size(), data.data(), 0,
                               nullptr, nullptr),
          "clEnqueueWriteBuffer");
  finish();
}

void Queue::read(const Buffer& buffer, std::size_t offset, std::span<std::byte> data) const {
  require(clEnqueueReadBuffer(handle(), buffer.get(), CL_TRUE, offset, data.size(), data.data(), 0,
                              nullptr, nullptr),
          "clEnqueueReadBuffer");
}

void Queue::copy(cl_mem from, cl_mem to, std::size_t bytes) const {
  require(clEnqueueCopyBuffer(handle(), from, to, 0, 0, bytes, 0, nullptr, nullptr),
          "clEnqueueCopyBuffer");
  finish();
}

void Queue::finish() const { require(clFinish(handle()), "clFinish"); }

void Queue::probe() const {
  std::array<std::byte, probe_bytes> sent{};
  std::array<std::byte, probe_bytes> received{};
  sent.fill(std::byte{0xA5});
  write(probe_buffer_, 0, sent);
  read(probe_buffer_, 0, received);
  if (sent != received)
    throw std::runtime_error("the device does not return what is written to it");
}

}  // namespace tuner::opencl
