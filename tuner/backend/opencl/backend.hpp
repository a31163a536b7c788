// The OpenCL back end: a worker's one context and profiling queue. Code that calls an OpenCL
// library, such as CLBlast, gets the raw handles here.
#pragma once

#include <CL/cl.h>

#include <map>
#include <type_traits>

#include "tuner/backend/backend.hpp"

namespace tuner::opencl {

// Loads every driver into this process.
Inventory take_inventory();

// "CL_OUT_OF_RESOURCES (-5)".
std::string status_text(cl_int status);

// Throws DeviceError.
void require(cl_int status, const char* call);

template <typename Handle, cl_int (*release)(Handle)>
struct Releaser {
  void operator()(Handle handle) const { release(handle); }
};

template <typename Handle, cl_int (*release)(Handle)>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<Handle, release>>;

using Event = Owned<cl_event, clReleaseEvent>;

// Of finished commands; 0 if the driver cannot tell, negative if its clock ran backward.
double duration_ms(const Event& first, const Event& last);

// Negative if the command has failed, which may show nowhere else.
cl_int execution_status(const Event& event);

inline cl_mem memory_of(const Buffer& buffer) { return static_cast<cl_mem>(buffer.handle.get()); }

class Backend final : public tuner::Backend {
 public:
  explicit Backend(int device_index);

  // Throws std::bad_cast for a back end of another kind.
  static const Backend& from(const tuner::Backend& any) {
    return dynamic_cast<const Backend&>(any);
  }

  [[nodiscard]] cl_device_id device_id() const { return device_id_; }
  [[nodiscard]] cl_command_queue queue() const { return queue_.get(); }

  [[nodiscard]] const Device& device() const override { return device_; }
  [[nodiscard]] CompiledProgram compile(const std::string& source,
                                        const CompileOptions& options) const override;
  [[nodiscard]] KernelDeclaration declaration(const CompiledProgram& program,
                                              const std::string& kernel_name) const override;
  void keep_binary(const CompiledProgram& program) const override;

  [[nodiscard]] Buffer allocate(std::size_t bytes) const override;
  [[nodiscard]] Buffer slice(const Buffer& whole, std::size_t offset,
                             std::size_t bytes) const override;
  void write(const Buffer& to, std::size_t offset, std::span<const std::byte> data) const override;
  void read(const Buffer& from, std::size_t offset, std::span<std::byte> data) const override;
  void copy(const Buffer& from, const Buffer& to, std::size_t bytes) const override;
  [[nodiscard]] Image make_image(const ImageFormat& format, std::byte* memory) const override;
  void write(const Image& to, std::span<const std::byte> pixels) const override;
  void read(const Image& from, std::span<std::byte> pixels) const override;
  void fill(const Buffer& to, std::size_t offset, std::size_t bytes,
            std::byte value) const override;
  void set_symbol(const CompiledProgram& program, const std::string& name, const Buffer& from,
                  std::size_t bytes) const override;
  Sample launch(const CompiledProgram& program, std::span<const KernelLaunch> launches,
                Events events) const override;
  void probe() const override;
  void flush_cache() const override;

 private:
  void wait() const;
  [[nodiscard]] cl_sampler sampler_for(const Sampler& sampler) const;
  void set_argument(cl_kernel kernel, cl_uint index, const KernelArgument& argument) const;

  Device device_;
  cl_device_id device_id_ = nullptr;
  Owned<cl_context, clReleaseContext> context_;
  Owned<cl_command_queue, clReleaseCommandQueue> queue_;
  Buffer probe_buffer_;
  mutable CompiledProgram flusher_;
  mutable KernelLaunch flush_;
  mutable std::map<Sampler, Owned<cl_sampler, clReleaseSampler>> samplers_;
};

}  // namespace tuner::opencl
