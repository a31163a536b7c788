// The wrappers of the OpenCL functions with which a program holds on to its queues and contexts.
#include "tools/preload/clblast/intercept.hpp"
#include "tools/preload/clblast/library.hpp"

namespace {

template <auto wrapper>
cl_int pass_to_loader(auto object, cl_int without_loader) {
  static const auto hidden = reinterpret_cast<decltype(wrapper)>(
      tuner::preload::hidden_by(reinterpret_cast<const void*>(wrapper)));
  return hidden != nullptr ? hidden(object) : without_loader;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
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
