// The process's kernels, with the arguments that were last set.
#pragma once

#include <optional>
#include <shared_mutex>
#include <unordered_map>

#include "tools/preload/layer/programs.hpp"

namespace tuner::layer {

struct Kernel {
  struct Argument {
    std::size_t size = 0;  // 0 unless clSetKernelArg has set it
    std::string bytes;     // empty for a null pointer
  };

  std::string name;
  std::shared_ptr<const Source> source;  // null if it is not known
  std::uint64_t hash = 0;                // of both

  // OpenCL lets only one thread at a time set a kernel's arguments and launch it.
  std::vector<Argument> arguments;
  bool uses_shared_memory = false;  // by pointers that are no arguments
};

class Kernels {
 public:
  explicit Kernels(const Programs& programs) : programs_(programs) {}

  std::shared_ptr<Kernel> at(cl_kernel handle);
  void forget(cl_kernel handle);  // for a new one, which may have an old one's handle

  void set_argument(cl_kernel handle, cl_uint index, std::size_t size, const void* value);

 private:
  const Programs& programs_;
  std::shared_mutex mutex_;
  std::unordered_map<cl_kernel, std::shared_ptr<Kernel>> known_;
};

}  // namespace tuner::layer
