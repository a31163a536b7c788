// The entry points of the OpenCL layer.
#include "tools/preload/layer/hooks.hpp"
// After the version is set:
#include <CL/cl_layer.h>

#include <cstring>

#include "tools/preload/memory_file.hpp"

namespace tuner::layer {
namespace {

// The loader itself fills the entries that are left null.
cl_icd_dispatch make_table() {
  preload::ProfileFile* file = nullptr;
  if (const char* address = std::getenv(preload::profile_variable))
    ignore_errors([&] {
      file = reinterpret_cast<preload::ProfileFile*>(preload::map_memory_file(address).data());
    });
  state = new State(file);
  ignore_errors([] {
    const auto text = preload::plan_text_from_environment();
    auto plan = text.empty() ? preload::Plan() : preload::parse_plan(text);
    if (!plan.local_sizes.empty()) state->local_sizes.emplace(std::move(plan));
  });
  cl_icd_dispatch table{};
  if (file != nullptr) {
    ++file->processes;
    state->profiler.emplace(*file);
    if (file->capture_folder[0] != 0) state->capturer.emplace(*file);
  }
  if (state->profiler || state->local_sizes) {
    wrap_programs(table);
    wrap_commands(table);
  }
  return table;
}

}  // namespace
}  // namespace tuner::layer

// NOLINTBEGIN(readability-*)
cl_int clGetLayerInfo(cl_layer_info what, std::size_t size, void* value,
                      std::size_t* size_returned) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (what != CL_LAYER_API_VERSION || (value != nullptr && size < sizeof version))
    return CL_INVALID_VALUE;
  if (value != nullptr) std::memcpy(value, &version, sizeof version);
  if (size_returned != nullptr) *size_returned = sizeof version;
  return CL_SUCCESS;
}

// A process may have two loaders, as when a Python package brings its own. The functions behind
// either reach the same drivers, so the first one's serve both.
cl_int clInitLayer(cl_uint count, const cl_icd_dispatch* target, cl_uint* count_returned,
                   const cl_icd_dispatch** layer) {
  constexpr cl_uint known = sizeof(cl_icd_dispatch) / sizeof(void*);
  if (target == nullptr || count_returned == nullptr || layer == nullptr) return CL_INVALID_VALUE;
  static const auto table = [&] {
    std::memcpy(&tuner::layer::next, target, std::min(count, known) * sizeof(void*));
    return tuner::layer::make_table();
  }();
  *count_returned = std::min(count, known);
  *layer = &table;
  return CL_SUCCESS;
}

// Newer loaders, such as the one in PyOpenCL's wheels, take only a layer that has these two.
extern "C" cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch* target,
                                            cl_uint* count_returned, const cl_icd_dispatch** layer,
                                            const cl_properties* /*properties*/) {
  return clInitLayer(count, target, count_returned, layer);
}

extern "C" cl_int clDeinitLayer() { return CL_SUCCESS; }
// NOLINTEND(readability-*)
