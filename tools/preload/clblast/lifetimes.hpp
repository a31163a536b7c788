// Tells when the program is done with a queue or a context. What we keep between calls would keep
// them alive, so it must go then. A driver's own count is of no use for this, as it includes the
// references of buffers, programs and events.
#pragma once

#include <CL/cl.h>

#include <map>
#include <mutex>
#include <set>
#include <vector>

namespace tuner::preload {

class Lifetimes {
 public:
  // What nothing should be kept for any longer.
  struct Ended {
    std::vector<cl_command_queue> queues;
    std::vector<cl_context> contexts;
  };

  void retain(const void* queue_or_context);
  Ended release(cl_command_queue queue);

  // A program may go on with a queue whose context it has released. The context ends with the last
  // such queue.
  Ended release(cl_context context);

  // A call has come on this queue. We do not hear the releases of a program that looks OpenCL's
  // functions up by dlsym, so a context also ends once several new ones have come since its last
  // call.
  Ended use(cl_command_queue queue, cl_context context);

 private:
  struct Context {
    std::set<cl_command_queue> queues;  // that have had a call, and have not ended
    bool is_released = false;
    bool is_used = false;
    std::size_t last_use = 0;  // the number of contexts that were known then
  };

  bool drops_last_reference(const void* object);
  static void end(cl_context handle, Context& context, Ended& ended);

  std::mutex mutex_;
  std::map<const void*, std::size_t> retained_;  // besides the reference of whoever made it
  std::map<cl_context, Context> contexts_;
};

}  // namespace tuner::preload
