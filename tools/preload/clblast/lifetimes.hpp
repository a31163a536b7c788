// Tells when the program is done with a queue or a context. What we keep between calls would keep
// them alive, so it must go then. A driver's own count is of no use for this, as it includes the
// references of buffers, programs and events.
#pragma once

#include <CL/cl.h>

#include <list>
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

  void create(cl_context context);
  void retain(const void* queue_or_context);
  Ended release(cl_command_queue queue);

  // A program may go on with a queue whose context it has released. The context ends with the last
  // such queue.
  Ended release(cl_context context);

  // A call has come on this queue. We hear nothing else of a program that looks OpenCL's functions
  // up by dlsym. So of the contexts that are not known to be held, only the latest few are kept.
  Ended use(cl_command_queue queue, cl_context context);

 private:
  struct UsedContext {
    cl_context handle = nullptr;
    std::set<cl_command_queue> queues;  // that have had a call, and have not ended
  };

  bool drops_last_reference(const void* object);
  Ended end_unheld(Ended ended = {});

  std::mutex mutex_;
  std::map<const void*, std::size_t> retained_;  // besides the reference of whoever made it
  std::set<cl_context> held_;                    // by the program
  std::list<UsedContext> used_;                  // the latest first
};

}  // namespace tuner::preload
