#include "tuner/process/pinned_threads.hpp"

#include <unistd.h>

#include <filesystem>
#include <set>
#include <string>

namespace tuner {
namespace {

// In the order of their starts, so that those of one pool get different cores.
std::set<pid_t> other_threads() {
  std::set<pid_t> threads;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/task", unreadable))
    threads.insert(std::stoi(entry.path().filename()));
  threads.erase(gettid());
  return threads;
}

}  // namespace

PinnedThreads::PinnedThreads() {
  if (sched_getaffinity(0, sizeof allowed_, &allowed_) != 0) return;
  std::size_t core = 0;
  for (const auto thread : other_threads()) {
    cpu_set_t cores{};
    if (sched_getaffinity(thread, sizeof cores, &cores) != 0) continue;  // it has ended
    before_[thread] = cores;
    do {
      core = (core + 1) % CPU_SETSIZE;
    } while (!CPU_ISSET(core, &allowed_));
    CPU_ZERO(&cores);
    CPU_SET(core, &cores);
    sched_setaffinity(thread, sizeof cores, &cores);
  }
}

// A thread that has started meanwhile may have inherited a single core.
PinnedThreads::~PinnedThreads() {
  if (before_.empty()) return;
  for (const auto thread : other_threads()) {
    const auto before = before_.find(thread);
    sched_setaffinity(thread, sizeof allowed_,
                      before == before_.end() ? &allowed_ : &before->second);
  }
}

}  // namespace tuner
