#include "tools/preload/clblast/parameter_scope.hpp"

#include <cstring>
#include <utility>

#include "kernels/clblast/alignment.hpp"
#include "tools/preload/clblast/kept_kernels.hpp"
#include "tools/preload/clblast/recording.hpp"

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
  auto* const buffer = kernels::clblast::ScratchLease::create_buffer(prepared->memory, context,
                                                                     flags, size, host, status);
  Recorder::note_buffer(buffer, flags, size);
  return buffer;
}

kernels::clblast::Product product_of(const Call& call) {
  const auto size = [&](CallArgument field) { return static_cast<double>(call[field]); };
  return {size(CallArgument::m), size(CallArgument::n), size(CallArgument::k)};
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
  Recorder::prepare(library);
}

ParameterScope::ParameterScope(const Library& library, cl_device_id device, int precision,
                               const Tables& tables)
    : library_(library), device_(device), precision_(precision) {
  const Visit visit(this);
  for (const auto& [table, parameters] : tables)
    library.override_table(device, precision, table, parameters);
  const auto is_gemms = [&](const char* table) { return tables.contains(table); };
  if (std::ranges::any_of(std::array{"Xgemm", "XgemmDirect", "GemmRoutine"}, is_gemms))
    read_gemm_tables();
}

void ParameterScope::set(const std::string& table, const Parameters& parameters) {
  const Visit visit(this);
  library_.override_table(device_, precision_, table, parameters);
  alignments_.erase(table);
  if (table == "Xgemm" || table == "GemmRoutine") tiling_ = {};  // the program knows best
}

bool ParameterScope::endangers(const Call& call, std::size_t alignment) const {
  if (alignment < kernels::clblast::full_alignment && alignment < alignment_for(call)) return true;
  using enum CallArgument;
  if (call[stride_a] == Call::absent) return false;
  const auto size = [&](CallArgument field) { return static_cast<double>(call[field]); };
  const kernels::clblast::Strides strides{size(stride_a), size(stride_b), size(stride_c),
                                          size(offset_a) + size(offset_b) + size(offset_c) > 0};
  return !strides.are_dense(product_of(call)) && !product_of(call).is_below(tiling_.threshold);
}

bool ParameterScope::is_unfit_for(const Call& call) const {
  return call.name().starts_with("gemm") && tiling_.is_unfit_for(product_of(call), own_threshold_);
}

std::size_t ParameterScope::alignment_for(const Call& call) const {
  const bool is_direct =
      call.name().starts_with("gemm") && product_of(call).is_below(tiling_.threshold);
  std::size_t most = 1;
  for (const std::string table : kernels::clblast::tables_with_vectors(call.name())) {
    if (is_direct && table != "XgemmDirect") continue;
    auto& needed = alignments_[table];
    for (const auto& [name, value] : needed == 0 ? read(this, table) : Parameters()) {
      needed =
          std::max(needed, kernels::clblast::alignment_for(name, value, Precision{precision_}));
    }
    most = std::max(most, needed);
  }
  return most;
}

Parameters ParameterScope::read(const ParameterScope* where, const std::string& table) const {
  const Visit visit(where);
  return library_.retrieve_table(device_, precision_, table);
}

void ParameterScope::read_gemm_tables() {
  const auto threshold = [&](const ParameterScope* where) {
    return static_cast<double>(read(where, "GemmRoutine").at("XGEMM_MIN_INDIRECT_SIZE"));
  };
  const auto xgemm = read(this, "Xgemm");
  const auto size = [&](const char* name) { return static_cast<double>(xgemm.at(name)); };
  tiling_ = {{size("MWG"), size("NWG"), size("KWG") * size("KREG")}, threshold(this)};
  own_threshold_ = threshold(nullptr);
}

ParameterScope::Visit::Visit(const ParameterScope* scope)
    : before_(std::exchange(entered, scope)) {}

ParameterScope::Visit::~Visit() { entered = before_; }

}  // namespace tuner::preload
