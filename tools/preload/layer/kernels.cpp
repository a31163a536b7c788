#include "tools/preload/layer/kernels.hpp"

namespace tuner::layer {

std::shared_ptr<Kernel> Kernels::at(cl_kernel handle) {
  {
    const std::shared_lock lock(mutex_);
    if (const auto found = known_.find(handle); found != known_.end()) return found->second;
  }
  auto kernel = std::make_shared<Kernel>();
  kernel->name = query_text(next.clGetKernelInfo, handle, cl_kernel_info{CL_KERNEL_FUNCTION_NAME});
  kernel->source = programs_.source_of(
      query<cl_program>(next.clGetKernelInfo, handle, cl_kernel_info{CL_KERNEL_PROGRAM}));
  kernel->hash =
      stable_hash((kernel->source ? kernel->source->fingerprint : "") + " " + kernel->name);
  const std::scoped_lock lock(mutex_);
  return known_.try_emplace(handle, std::move(kernel)).first->second;
}

void Kernels::forget(cl_kernel handle) {
  const std::scoped_lock lock(mutex_);
  known_.erase(handle);
}

void Kernels::set_argument(cl_kernel handle, cl_uint index, std::size_t size, const void* value) {
  const auto kernel = at(handle);
  if (kernel->arguments.size() <= index) kernel->arguments.resize(index + 1);
  kernel->arguments[index].size = size;
  kernel->arguments[index].bytes.assign(static_cast<const char*>(value),
                                        value != nullptr ? size : 0);
}

}  // namespace tuner::layer
