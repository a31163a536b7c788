#include "tools/preload/clblast/kept_kernels.hpp"

#include <algorithm>
#include <list>
#include <mutex>

namespace tuner::preload {
namespace {

constexpr std::size_t most_kept = 128;

using Kernel = KeptKernels::Kernel;

// Never destroyed: a program's threads may call the library while it exits.
struct Store {
  const Library& library;
  std::mutex mutex;
  std::list<Kernel> idle;  // the latest first
}* store = nullptr;

// Those of this thread's present call; null outside of one.
thread_local std::list<Kernel>* in_use = nullptr;
thread_local cl_context context_in_use = nullptr;

cl_kernel create_kernel(cl_program program, const char* name, cl_int* status) {
  const auto create = store->library.create_kernel;
  if (in_use == nullptr) return create(program, name, status);
  {
    const std::scoped_lock lock(store->mutex);
    const auto kept = std::ranges::find_if(store->idle, [&](const Kernel& kernel) {
      return kernel.program == program && kernel.name == name;
    });
    if (kept != store->idle.end()) {
      in_use->splice(in_use->begin(), store->idle, kept);
      if (status != nullptr) *status = CL_SUCCESS;
      return kept->handle;
    }
  }
  auto* const handle = create(program, name, status);
  if (handle != nullptr) in_use->push_front({program, name, handle, context_in_use});
  return handle;
}

cl_int release_kernel(cl_kernel handle) {
  const auto release = store->library.release_kernel;
  if (in_use == nullptr) return release(handle);
  const auto used = std::ranges::find(*in_use, handle, &Kernel::handle);
  if (used == in_use->end()) return release(handle);
  const std::scoped_lock lock(store->mutex);
  store->idle.splice(store->idle.begin(), *in_use, used);
  if (store->idle.size() > most_kept) {
    release(store->idle.back().handle);
    store->idle.pop_back();
  }
  return CL_SUCCESS;
}

}  // namespace

void KeptKernels::prepare(const Library& library) {
  store = new Store{library};
  library.divert("clReleaseKernel", reinterpret_cast<void*>(release_kernel));
  library.divert("clCreateKernel", reinterpret_cast<void*>(create_kernel));
}

void KeptKernels::release_idle(cl_context context) {
  if (store == nullptr) return;
  const std::scoped_lock lock(store->mutex);
  store->idle.remove_if([&](const Kernel& kernel) {
    if (context != nullptr && kernel.context != context) return false;
    store->library.release_kernel(kernel.handle);
    return true;
  });
}

KeptKernels::KeptKernels(cl_context context) {
  in_use = &kernels_;
  context_in_use = context;
}

KeptKernels::~KeptKernels() { in_use = nullptr; }

}  // namespace tuner::preload
