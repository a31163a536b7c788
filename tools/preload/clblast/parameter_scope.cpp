#include "tools/preload/clblast/parameter_scope.hpp"

#include <cstring>
#include <utility>

#include "kernels/clblast/alignment.hpp"
#include "tools/preload/clblast/kept_kernels.hpp"

namespace tuner::preload {
namespace {

const Library* prepared = nullptr;
thread_local const ParameterScope* entered = nullptr;

cl_int get_device_info(cl_device_id device, cl_device_info query, std::size_t size, void* value,
                       std::size_t* size_returned) {
  const cl_int status = prepared->device_info(device, query, size, value, size_returned);
  if (entered != nullptr && query == CL_DEVICE_PLATFORM && status == CL_SUCCESS &&
      value != nullptr) {
    std::memcpy(value, &entered, sizeof(cl_platform_id));
  }
  return status;
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, std::size_t size, void* host,
                     cl_int* status) {
  return kernels::clblast::ScratchLease::create_buffer(prepared->memory, context, flags, size, host,
                                                       status);
}

// The library also releases a buffer that it failed to get, and aborts if the driver objects.
cl_int release_buffer(cl_mem buffer) {
  return buffer == nullptr ? CL_SUCCESS : prepared->memory.release(buffer);
}

}  // namespace

void ParameterScope::prepare(const Library& library) {
  if (prepared != nullptr) return;
  prepared = &library;
  library.divert("clGetDeviceInfo", reinterpret_cast<void*>(get_device_info));
  library.divert("clCreateBuffer", reinterpret_cast<void*>(create_buffer));
  library.divert("clReleaseMemObject", reinterpret_cast<void*>(release_buffer));
  KeptKernels::prepare(library);
}

ParameterScope::ParameterScope(const Library& library, cl_device_id device, int precision,
                               const Tables& tables)
    : library_(library), device_(device), precision_(precision) {
  const Visit visit(this);
  for (const auto& [table, parameters] : tables)
    library.override_table(device, precision, table, parameters);
}

void ParameterScope::set(const std::string& table, const Parameters& parameters) {
  const Visit visit(this);
  library_.override_table(device_, precision_, table, parameters);
}

bool ParameterScope::endangers(const Call& call, std::size_t alignment) const {
  return (alignment < kernels::clblast::full_alignment && alignment < alignment_for(call)) ||
         (describe(call).is_packed == 0 && !is_direct(call));
}

bool ParameterScope::is_direct(const Call& call) const {
  if (!call.name().starts_with("gemm")) return false;
  const auto threshold = static_cast<double>(read("GemmRoutine").at("XGEMM_MIN_INDIRECT_SIZE"));
  return describe(call).features[TUNER_VOLUME] < threshold * threshold * threshold;
}

std::size_t ParameterScope::alignment_for(const Call& call) const {
  std::size_t most = 1;
  for (const std::string table : kernels::clblast::tables_with_vectors(call.name())) {
    if (table != "XgemmDirect" && is_direct(call)) continue;
    for (const auto& [name, value] : read(table))
      most = std::max(most, kernels::clblast::alignment_for(name, value, Precision{precision_}));
  }
  return most;
}

Parameters ParameterScope::read(const std::string& table) const {
  const Visit visit(this);
  return library_.retrieve_table(device_, precision_, table);
}

ParameterScope::Visit::Visit(const ParameterScope* scope)
    : before_(std::exchange(entered, scope)) {}

ParameterScope::Visit::~Visit() { entered = before_; }

}  // namespace tuner::preload
