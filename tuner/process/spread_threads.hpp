// A race between work-groups shows only if they run at the same time. Linux tends to wake all of a
// CPU driver's threads on one core, where the first ends a short kernel before the next begins.
#pragma once

#include <sched.h>

#include <map>

namespace tuner {

// While it lives, the other threads of this process are dealt out over the caller's cores.
class SpreadThreads {
 public:
  SpreadThreads();
  ~SpreadThreads();
  SpreadThreads(const SpreadThreads&) = delete;
  SpreadThreads& operator=(const SpreadThreads&) = delete;

 private:
  cpu_set_t allowed_{};
  std::map<pid_t, cpu_set_t> before_;
};

}  // namespace tuner
