#include "kernels/clblast/scratch.hpp"

#include <algorithm>
#include <mutex>
#include <optional>

namespace tuner::kernels::clblast {
namespace {

using Buffer = ScratchLease::Buffer;

constexpr std::size_t most_kept_buffers = 64;

thread_local ScratchLease* open_lease = nullptr;

class ScratchPool {
 public:
  // The smallest that is large enough.
  std::optional<Buffer> take(const Buffer& wanted) {
    const std::scoped_lock lock(mutex_);
    auto best = buffers_.end();
    for (auto kept = buffers_.begin(); kept != buffers_.end(); ++kept) {
      const bool serves = kept->queue == wanted.queue && kept->context == wanted.context &&
                          kept->size >= wanted.size;
      if (serves && (best == buffers_.end() || kept->size < best->size)) best = kept;
    }
    if (best == buffers_.end()) return std::nullopt;
    const auto taken = *best;
    buffers_.erase(best);
    bytes_ -= taken.size;
    return taken;
  }

  void put(const MemoryApi& api, const Buffer& buffer) {
    if (buffer.size > ScratchLease::most_kept_bytes) {
      api.release(buffer.handle);
      return;
    }
    const std::scoped_lock lock(mutex_);
    buffers_.push_back(buffer);
    bytes_ += buffer.size;
    while (bytes_ > ScratchLease::most_kept_bytes || buffers_.size() > most_kept_buffers) {
      api.release(buffers_.front().handle);
      bytes_ -= buffers_.front().size;
      buffers_.erase(buffers_.begin());
    }
  }

  void clear(const MemoryApi& api, cl_command_queue queue) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(buffers_, [&](const Buffer& buffer) {
      if (queue != nullptr && buffer.queue != queue) return false;
      api.release(buffer.handle);
      bytes_ -= buffer.size;
      return true;
    });
  }

 private:
  std::mutex mutex_;
  std::vector<Buffer> buffers_;
  std::size_t bytes_ = 0;
};

// Never destroyed: a program's threads may call the library while it exits.
ScratchPool& scratch_pool() {
  static auto* const only = new ScratchPool;
  return *only;
}

}  // namespace

ScratchLease::ScratchLease(const MemoryApi& api, cl_command_queue queue)
    : api_(api), queue_(queue) {
  open_lease = this;
}

ScratchLease::~ScratchLease() {
  open_lease = nullptr;
  for (const auto& buffer : lent_) scratch_pool().put(api_, buffer);
}

cl_mem ScratchLease::create_buffer(const MemoryApi& api, cl_context context, cl_mem_flags flags,
                                   std::size_t size, void* host, cl_int* status) {
  if (open_lease == nullptr || flags != CL_MEM_READ_WRITE || !open_lease->is_in_order()) {
    return api.create(context, flags, size, host, status);
  }
  return open_lease->lend(context, size, status);
}

void ScratchLease::give_back(const MemoryApi& api, cl_command_queue queue) {
  scratch_pool().clear(api, queue);
}

bool ScratchLease::is_in_order() const {
  cl_command_queue_properties properties = 0;
  return api_.queue_info(queue_, CL_QUEUE_PROPERTIES, sizeof properties, &properties, nullptr) ==
             CL_SUCCESS &&
         (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
}

cl_mem ScratchLease::lend(cl_context context, std::size_t size, cl_int* status) {
  Buffer buffer{context, queue_, size};
  if (const auto kept = scratch_pool().take(buffer)) {
    buffer = *kept;
    if (status != nullptr) *status = CL_SUCCESS;
  } else {
    buffer.handle = api_.create(context, CL_MEM_READ_WRITE, size, nullptr, status);
    if (buffer.handle == nullptr) return nullptr;
  }
  lent_.push_back(buffer);
  api_.retain(buffer.handle);  // the library releases it
  return buffer.handle;
}

}  // namespace tuner::kernels::clblast
