// Pushes all data out of an OpenCL device's caches.
#pragma once

#include "tuner/backend/opencl/program.hpp"

namespace tuner::kernels::peers {

class CacheFlusher {
 public:
  explicit CacheFlusher(const opencl::Queue& queue);
  void flush();

 private:
  const opencl::Queue& queue_;
  opencl::Program program_;
  std::size_t items_ = 0;
  opencl::Buffer ballast_;
};

}  // namespace tuner::kernels::peers
