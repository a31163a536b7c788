// CLBlast allocates device memory for its padded copies in every call, and frees it again. At the
// sizes that programs use, that can cost more than the kernels do. During a ScratchLease, the
// memory that it asks for is instead that of an earlier call on the same queue, which by the
// queue's order is free once the new commands run.
//
// The preloaded library and the workers share this, so that a workload is timed with the memory
// that it will have.
#pragma once

#include <CL/cl.h>

#include <cstddef>
#include <vector>

namespace tuner::kernels::clblast {

// The preloaded library does not link OpenCL.
struct MemoryApi {
  decltype(&clCreateBuffer) create = nullptr;
  decltype(&clRetainMemObject) retain = nullptr;
  decltype(&clReleaseMemObject) release = nullptr;
  decltype(&clGetCommandQueueInfo) queue_info = nullptr;
};

// Spans one call of the library, on one thread.
class ScratchLease {
 public:
  // Between calls, no more than this is kept; what was used longest ago goes first.
  static constexpr std::size_t most_kept_bytes = std::size_t{256} << 20U;

  ScratchLease(const MemoryApi& api, cl_command_queue queue);
  ScratchLease(const ScratchLease&) = delete;
  ScratchLease& operator=(const ScratchLease&) = delete;
  ~ScratchLease();

  // Stands in for clCreateBuffer.
  static cl_mem create_buffer(const MemoryApi& api, cl_context context, cl_mem_flags flags,
                              std::size_t size, void* host, cl_int* status);

  // Frees what is kept for this queue, or else for all.
  static void give_back(const MemoryApi& api, cl_command_queue queue = nullptr);

  struct Buffer {
    cl_context context = nullptr;
    cl_command_queue queue = nullptr;
    std::size_t size = 0;
    cl_mem handle = nullptr;
  };

 private:
  [[nodiscard]] bool is_in_order() const;
  cl_mem lend(cl_context context, std::size_t size, cl_int* status);

  const MemoryApi& api_;
  cl_command_queue queue_;
  std::vector<Buffer> lent_;
};

}  // namespace tuner::kernels::clblast
