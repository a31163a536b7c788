// The wrappers of the OpenCL functions with which a program holds on to its queues and contexts.
#include "tools/preload/clblast/intercept.hpp"
#include "tools/preload/clblast/library.hpp"

namespace {

template <auto wrapper>
auto in_loader() {
  static const auto hidden = reinterpret_cast<decltype(wrapper)>(
      tuner::preload::hidden_by(reinterpret_cast<const void*>(wrapper)));
  return hidden;
}

template <auto wrapper>
cl_int pass_to_loader(auto object, cl_int without_loader) {
  return in_loader<wrapper>() != nullptr ? in_loader<wrapper>()(object) : without_loader;
}

template <auto wrapper>
cl_context create_in_loader(cl_int* status, auto... arguments) {
  if (status != nullptr) *status = CL_INVALID_PLATFORM;
  auto* const context =
      in_loader<wrapper>() != nullptr ? in_loader<wrapper>()(arguments..., status) : nullptr;
  if (context != nullptr) tuner::preload::note_creation(context);
  return context;
}

using Notify = void(CL_CALLBACK*)(const char*, const void*, size_t, void*);

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
cl_context clCreateContext(const cl_context_properties* properties, cl_uint count,
                           const cl_device_id* devices, Notify notify, void* data, cl_int* status) {
  return create_in_loader<&clCreateContext>(status, properties, count, devices, notify, data);
}

cl_context clCreateContextFromType(const cl_context_properties* properties, cl_device_type type,
                                   Notify notify, void* data, cl_int* status) {
  return create_in_loader<&clCreateContextFromType>(status, properties, type, notify, data);
}

cl_int clRetainContext(cl_context context) {
  tuner::preload::note_retain(context);
  return pass_to_loader<&clRetainContext>(context, CL_INVALID_CONTEXT);
}

cl_int clReleaseContext(cl_context context) {
  tuner::preload::note_release(context);
  return pass_to_loader<&clReleaseContext>(context, CL_INVALID_CONTEXT);
}

cl_int clRetainCommandQueue(cl_command_queue queue) {
  tuner::preload::note_retain(queue);
  return pass_to_loader<&clRetainCommandQueue>(queue, CL_INVALID_COMMAND_QUEUE);
}

cl_int clReleaseCommandQueue(cl_command_queue queue) {
  tuner::preload::note_release(queue);
  return pass_to_loader<&clReleaseCommandQueue>(queue, CL_INVALID_COMMAND_QUEUE);
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
