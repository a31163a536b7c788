// The program's CLBlast and the OpenCL below it, neither of which this library links.
#pragma once

#include <CL/cl.h>

#include <string>

#include "kernels/clblast/loaded_file.hpp"
#include "kernels/clblast/scratch.hpp"
#include "tools/preload/plan.hpp"

namespace tuner::preload {

// The function that one of our wrappers hides; null if there is none. It is also found in a library
// that was loaded privately, as Python does.
void* hidden_by(const void* wrapper);

struct KernelApi {
  decltype(&clCreateProgramWithSource) create_program = nullptr;
  decltype(&clCreateProgramWithBinary) load_program = nullptr;
  decltype(&clBuildProgram) build_program = nullptr;
  decltype(&clReleaseProgram) release_program = nullptr;
  decltype(&clSetKernelArg) set_argument = nullptr;
  decltype(&clEnqueueNDRangeKernel) enqueue = nullptr;
  decltype(&clGetMemObjectInfo) buffer_info = nullptr;
};

class Library {
 public:
  // That which holds this function. Throws std::runtime_error.
  explicit Library(const void* function);

  [[nodiscard]] const Software& software() const { return software_; }
  [[nodiscard]] cl_device_id device_of(cl_command_queue queue) const;  // null for a bad queue
  [[nodiscard]] cl_context context_of(cl_command_queue queue) const;
  [[nodiscard]] cl_context context_if_in_order(cl_command_queue queue) const;  // or else null

  [[nodiscard]] tuner_place place_of(cl_mem buffer) const;

  [[nodiscard]] Identity identify(cl_device_id device) const;

  // Sends the library's own calls of an OpenCL function to `replacement`, and no one else's. Throws
  // std::runtime_error.
  void divert(const char* name, void* replacement) const;

  // Both are for one thread at a time, and throw std::runtime_error.
  void override_table(cl_device_id device, int precision, const std::string& table,
                      const Parameters& parameters) const;
  [[nodiscard]] Parameters retrieve_table(cl_device_id device, int precision,
                                          const std::string& table) const;

  kernels::clblast::MemoryApi memory;
  KernelApi launching;
  decltype(&clGetDeviceInfo) device_info = nullptr;
  decltype(&clCreateKernel) create_kernel = nullptr;
  decltype(&clReleaseKernel) release_kernel = nullptr;

 private:
  // Of the OpenCL function that the library would call. Throws std::runtime_error.
  [[nodiscard]] void* address_of(const char* name) const;

  kernels::clblast::LoadedFile file_;
  Software software_;
  void* handle_;
};

}  // namespace tuner::preload
