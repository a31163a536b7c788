#include "tools/preload/layer/hooks.hpp"

namespace tuner::layer {
namespace {

using preload::ActivityKind;

template <auto function, typename... Arguments>
cl_program new_program(Arguments... arguments) {
  auto* const program = (next.*function)(arguments...);
  state->programs.forget(program);
  return program;
}

cl_kernel create_kernel(cl_program program, const char* name, cl_int* status) {
  auto* const kernel = next.clCreateKernel(program, name, status);
  state->kernels.forget(kernel);
  return kernel;
}

cl_int create_kernels(cl_program program, cl_uint room, cl_kernel* kernels,
                      cl_uint* count_returned) {
  cl_uint count = 0;
  const auto status = next.clCreateKernelsInProgram(program, room, kernels, &count);
  if (status != CL_SUCCESS) return status;
  for (cl_uint i = 0; kernels != nullptr && i < count; ++i) state->kernels.forget(kernels[i]);
  if (count_returned != nullptr) *count_returned = count;
  return status;
}

cl_kernel clone_kernel(cl_kernel original, cl_int* status) {
  auto* const kernel = next.clCloneKernel(original, status);
  state->kernels.forget(kernel);
  if (kernel != nullptr)
    ignore_errors([&] { *state->kernels.at(kernel) = *state->kernels.at(original); });
  return kernel;
}

template <typename Handle>
bool is_last_reference(auto info, Handle handle, cl_uint what) {
  cl_uint count = 0;
  return info(handle, what, sizeof count, &count, nullptr) == CL_SUCCESS && count == 1;
}

cl_int release_kernel(cl_kernel kernel) {
  if (is_last_reference(next.clGetKernelInfo, kernel, CL_KERNEL_REFERENCE_COUNT))
    state->kernels.forget(kernel);
  return next.clReleaseKernel(kernel);
}

cl_int release_program(cl_program program) {
  if (is_last_reference(next.clGetProgramInfo, program, CL_PROGRAM_REFERENCE_COUNT))
    state->programs.forget(program);
  return next.clReleaseProgram(program);
}

auto timed_on_host(const char* function, const auto& call) {
  const auto start_ns = monotonic_ns();
  const auto result = call();
  if (auto& profiler = state->profiler)
    ignore_errors([&] {
      profiler->add_host_time(profiler->activity_of(ActivityKind::compile, function), start_ns);
    });
  return result;
}

cl_int build_program(cl_program program, cl_uint count, const cl_device_id* devices,
                     const char* options, void (*notify)(cl_program, void*), void* data) {
  const auto status = timed_on_host("clBuildProgram", [&] {
    return next.clBuildProgram(program, count, devices, options, notify, data);
  });
  if (status == CL_SUCCESS) ignore_errors([&] { state->programs.note_build(program, options); });
  return status;
}

template <typename... Arguments>
cl_int compile_program(Arguments... arguments) {
  return timed_on_host("clCompileProgram", [&] { return next.clCompileProgram(arguments...); });
}

template <typename... Arguments>
cl_program link_program(Arguments... arguments) {
  return timed_on_host("clLinkProgram",
                       [&] { return new_program<&cl_icd_dispatch::clLinkProgram>(arguments...); });
}

cl_program create_from_binary(cl_context context, cl_uint count, const cl_device_id* devices,
                              const std::size_t* sizes, const unsigned char** binaries,
                              cl_int* statuses, cl_int* status) {
  auto* const program = new_program<&cl_icd_dispatch::clCreateProgramWithBinary>(
      context, count, devices, sizes, binaries, statuses, status);
  if (program != nullptr)
    ignore_errors([&] {
      state->programs.note_made_from(program,
                                     {reinterpret_cast<const char*>(binaries[0]), sizes[0]});
    });
  return program;
}

cl_int program_info(cl_program program, cl_program_info what, std::size_t size, void* value,
                    std::size_t* size_returned) {
  const auto status = next.clGetProgramInfo(program, what, size, value, size_returned);
  if (status == CL_SUCCESS && what == CL_PROGRAM_BINARIES && value != nullptr)
    ignore_errors([&] {
      state->programs.note_binaries(program,
                                    {static_cast<unsigned char**>(value), size / sizeof(void*)});
    });
  return status;
}

cl_int set_argument(cl_kernel kernel, cl_uint index, std::size_t size, const void* value) {
  const auto status = next.clSetKernelArg(kernel, index, size, value);
  if (status == CL_SUCCESS)
    ignore_errors([&] { state->kernels.set_argument(kernel, index, size, value); });
  return status;
}

cl_int set_shared_argument(cl_kernel kernel, cl_uint index, const void* pointer) {
  const auto status = next.clSetKernelArgSVMPointer(kernel, index, pointer);
  if (status == CL_SUCCESS)
    ignore_errors([&] { state->kernels.set_argument(kernel, index, 0, nullptr); });
  return status;
}

cl_int set_execution_info(cl_kernel kernel, cl_kernel_exec_info what, std::size_t size,
                          const void* value) {
  const auto status = next.clSetKernelExecInfo(kernel, what, size, value);
  if (status == CL_SUCCESS)
    ignore_errors([&] { state->kernels.at(kernel)->uses_shared_memory = true; });
  return status;
}

}  // namespace

void wrap_programs(cl_icd_dispatch& table) {
  using Table = cl_icd_dispatch;
  table.clCreateProgramWithSource = new_program<&Table::clCreateProgramWithSource>;
  table.clCreateProgramWithIL = new_program<&Table::clCreateProgramWithIL>;
  table.clCreateProgramWithBuiltInKernels = new_program<&Table::clCreateProgramWithBuiltInKernels>;
  table.clCreateProgramWithBinary = create_from_binary;
  table.clBuildProgram = build_program;
  table.clCompileProgram = compile_program;
  table.clLinkProgram = link_program;
  table.clGetProgramInfo = program_info;
  table.clReleaseProgram = release_program;
  table.clCreateKernel = create_kernel;
  table.clCreateKernelsInProgram = create_kernels;
  table.clCloneKernel = clone_kernel;
  table.clReleaseKernel = release_kernel;
  if (!state->capturer) return;
  table.clSetKernelArg = set_argument;
  table.clSetKernelArgSVMPointer = set_shared_argument;
  table.clSetKernelExecInfo = set_execution_info;
}

}  // namespace tuner::layer
