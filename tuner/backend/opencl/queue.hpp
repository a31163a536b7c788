// A worker's one context and profiling queue. OpenCL's errors arrive as opencl::Error.
#pragma once

#include <CL/cl.h>

#include <cstddef>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace tuner::opencl {

// "CL_OUT_OF_RESOURCES (-5)".
std::string status_text(cl_int status);

class Error : public std::runtime_error {
 public:
  Error(const std::string& call, cl_int status)
      : std::runtime_error(call + " returned " + status_text(status)) {}
};

void require(cl_int status, const char* call);

template <typename Handle, cl_int (*release)(Handle)>
struct Releaser {
  void operator()(Handle handle) const { release(handle); }
};

template <typename Handle, cl_int (*release)(Handle)>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<Handle, release>>;

using Buffer = Owned<cl_mem, clReleaseMemObject>;
using Event = Owned<cl_event, clReleaseEvent>;

// Of a finished command; 0 if the driver cannot tell, negative if its clock ran backward.
double duration_ms(const Event& event);
double duration_ms(const Event& first, const Event& last);

class Queue {
 public:
  explicit Queue(int device_index);

  [[nodiscard]] cl_device_id device() const { return device_; }
  [[nodiscard]] cl_context context() const { return context_.get(); }
  [[nodiscard]] cl_command_queue handle() const { return queue_.get(); }
  [[nodiscard]] bool is_cpu() const { return is_cpu_; }

  [[nodiscard]] Buffer allocate(std::size_t bytes) const;

  // These return when they are done.
  void write(const Buffer& buffer, std::size_t offset, std::span<const std::byte> data) const;
  void read(const Buffer& buffer, std::size_t offset, std::span<std::byte> data) const;
  void copy(cl_mem from, cl_mem to, std::size_t bytes) const;
  void finish() const;

  // Sends a few bytes to the device and back.
  void probe() const;

 private:
  cl_device_id device_ = nullptr;
  bool is_cpu_ = false;
  Owned<cl_context, clReleaseContext> context_;
  Owned<cl_command_queue, clReleaseCommandQueue> queue_;
  Buffer probe_buffer_;
};

}  // namespace tuner::opencl
