#include "kernels/clblast/hooks.hpp"

#include <dlfcn.h>

#include <array>
#include <cstring>

#include <map>
#include <memory>
#include <variant>
#include "kernels/clblast/reduce.hpp"
#include "tuner/backend/opencl/cache_bypass.hpp"

namespace tuner::kernels::clblast {
namespace {

Hooks* active = nullptr;  // a worker calls the library from one thread

using SharedProgram = std::shared_ptr<std::remove_pointer_t<cl_program>>;

// Each kernel that has been made, by its lines.
std::map<std::string, SharedProgram>& shared_kernels() {
  static auto* const all = new std::map<std::string, SharedProgram>;  // outlives the driver
  return *all;
}

// By a program and the name of one of its kernels: those lines, or the program that has the kernel
// in its place.
using Origin = std::variant<std::string, SharedProgram>;
std::map<cl_program, std::map<std::string, Origin>>& origins() {
  static auto* const all = new std::map<cl_program, std::map<std::string, Origin>>;
  return *all;
}

// Returns the origins of its kernels.
std::map<std::string, Origin> prepare_source(std::string& source, const HookSettings& settings) {
  std::map<std::string, Origin> found;
  auto keep = settings.kernels;
  for (auto& [kernel, lines] : lines_of_kernels(source, settings.kernels)) {
    const auto earlier = shared_kernels().find(lines);
    if (settings.reduces && earlier != shared_kernels().end()) {
      found[kernel] = earlier->second;
      keep.erase(kernel);
    } else {
      found[kernel] = std::move(lines);
    }
  }
  if (settings.reduces) source = reduce_source(source, keep);
  source += opencl::CacheBypass::suffix();
  return found;
}

template <typename Function>
Function* next_definition(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

std::string name_of(cl_kernel kernel) {
  std::array<char, 128> name{};
  clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size() - 1, name.data(), nullptr);
  return name.data();
}

}  // namespace

const MemoryApi& memory_api() {
  static const MemoryApi api{next_definition<decltype(::clCreateBuffer)>("clCreateBuffer"),
                             clRetainMemObject, clReleaseMemObject, clGetCommandQueueInfo};
  return api;
}

void forget_shared_kernels() {
  shared_kernels().clear();
  origins().clear();
}

Hooks::Hooks(HookSettings settings) : settings(std::move(settings)) { active = this; }
Hooks::~Hooks() { active = nullptr; }

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** strings,
                                     const size_t* lengths, cl_int* status) {
  static auto* const next = next_definition<decltype(::clCreateProgramWithSource)>(__func__);
  if (active == nullptr || count != 1) {
    auto* const program = next(context, count, strings, lengths, status);
    origins().erase(program);
    return program;
  }
  const bool has_length = lengths != nullptr && lengths[0] != 0;
  std::string source(strings[0], has_length ? lengths[0] : std::strlen(strings[0]));
  auto kernels = prepare_source(source, active->settings);
  const char* text = source.c_str();
  auto* const program = next(context, 1, &text, nullptr, status);
  origins()[program] = std::move(kernels);
  return program;
}

cl_kernel clCreateKernel(cl_program program, const char* name, cl_int* status) {
  static auto* const next = next_definition<decltype(::clCreateKernel)>(__func__);
  const auto known = origins().find(program);
  if (known == origins().end()) return next(program, name, status);
  const auto origin = known->second.find(name);
  if (origin == known->second.end()) return next(program, name, status);
  if (const auto* other = std::get_if<SharedProgram>(&origin->second))
    return next(other->get(), name, status);
  auto* const kernel = next(program, name, status);
  if (kernel != nullptr) {
    clRetainProgram(program);
    shared_kernels().try_emplace(std::get<std::string>(origin->second),
                                 SharedProgram(program, clReleaseProgram));
  }
  known->second.erase(origin);
  return kernel;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host,
                      cl_int* status) {
  return ScratchLease::create_buffer(memory_api(), context, flags, size, host, status);
}

cl_int clGetProgramInfo(cl_program program, cl_program_info query, size_t size, void* value,
                        size_t* size_returned) {
  static auto* const next = next_definition<decltype(::clGetProgramInfo)>(__func__);
  if (active == nullptr || (query != CL_PROGRAM_BINARY_SIZES && query != CL_PROGRAM_BINARIES)) {
    return next(program, query, size, value, size_returned);
  }
  // One device, whose binary is one byte that is left as it is.
  if (size_returned != nullptr) *size_returned = sizeof(size_t);
  if (query == CL_PROGRAM_BINARY_SIZES && value != nullptr) *static_cast<size_t*>(value) = 1;
  return CL_SUCCESS;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* global, const size_t* local,
                              cl_uint waits, const cl_event* wait_list, cl_event* event) {
  static auto* const next = next_definition<decltype(::clEnqueueNDRangeKernel)>(__func__);
  if (active == nullptr) {
    return next(queue, kernel, dimensions, offset, global, local, waits, wait_list, event);
  }
  const auto launching = active->settings.launching;
  // PoCL compiles anew for a grid over 65535 wide, as vectors have. Those kernels are brief anyway.
  if (launching == Launching::first_group && local != nullptr && dimensions > 1) global = local;
  if (!active->settings.makes_events) {
    active->launches.push_back({name_of(kernel)});
    return next(queue, kernel, dimensions, offset, global, local, waits, wait_list, event);
  }
  cl_event own = nullptr;
  const cl_int status =
      launching == Launching::not_at_all
          ? clEnqueueMarkerWithWaitList(queue, waits, wait_list, &own)
          : next(queue, kernel, dimensions, offset, global, local, waits, wait_list, &own);
  if (status != CL_SUCCESS) return status;
  active->launches.push_back({name_of(kernel), opencl::Event(own)});
  if (event != nullptr) {
    clRetainEvent(own);
    *event = own;
  }
  return CL_SUCCESS;
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

}  // namespace tuner::kernels::clblast
