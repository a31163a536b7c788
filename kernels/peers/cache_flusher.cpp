#include "kernels/peers/cache_flusher.hpp"

#include <algorithm>

#include "kernels/peers/peer.hpp"

namespace tuner::kernels::peers {

CacheFlusher::CacheFlusher(const opencl::Queue& queue)
    : queue_(queue),
      program_(queue, "__kernel void touch(__global uint16* all) { all[get_global_id(0)] += 1u; }",
               "") {
  cl_ulong largest = 0;
  clGetDeviceInfo(queue.device(), CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest, nullptr);
  constexpr std::size_t step = 1024;
  items_ = static_cast<std::size_t>(std::min<std::uint64_t>(
               queue.is_cpu() ? cpu_flush_bytes() : gpu_flush_bytes, largest / 2)) /
           sizeof(cl_uint16) / step * step;
  ballast_ = queue.allocate(items_ * sizeof(cl_uint16));
  auto* const handle = ballast_.get();
  opencl::require(clSetKernelArg(program_.kernel("touch"), 0, sizeof(cl_mem),
                                 static_cast<const void*>(&handle)),
                  "clSetKernelArg");
}

void CacheFlusher::flush() {
  opencl::TimedLaunches launches(queue_);
  launches.enqueue(program_.kernel("touch"), {&items_, 1}, nullptr);
  launches.finish();
}

}  // namespace tuner::kernels::peers
