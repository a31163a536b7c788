// Linux tends to wake all of a CPU driver's threads on one core, where the first ends a short
// kernel before the next begins. Its time would then depend on the process, and a race between
// work-groups would not show. The threads also compile, for which they must be free to move.
#pragma once

#include <sched.h>

#include <map>

namespace tuner {

// While it lives, the other threads of this process are dealt out over the caller's cores.
class PinnedThreads {
 public:
  PinnedThreads();
  ~PinnedThreads();
  PinnedThreads(const PinnedThreads&) = delete;
  PinnedThreads& operator=(const PinnedThreads&) = delete;

 private:
  cpu_set_t allowed_{};
  std::map<pid_t, cpu_set_t> before_;
};

}  // namespace tuner
