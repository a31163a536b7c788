// Adds up the device's time for each activity. It only polls events, so it never waits for one.
#pragma once

#include <list>

#include "tools/preload/layer/kernels.hpp"
#include "tools/preload/profile_file.hpp"

namespace tuner::layer {

using Activity = preload::ProfileFile::Activity;

std::uint64_t monotonic_ns();
void store_text(preload::ProfileFile::Text& place, std::string_view text);

class Profiler {
 public:
  explicit Profiler(preload::ProfileFile& file) : file_(file) {}

  // Both give null once the file is full.
  Activity* activity_of(const Launch& launch, const Kernel& kernel);
  Activity* activity_of(preload::ActivityKind kind, const char* function);

  // It takes over one reference to the event.
  void add_command(Activity* activity, cl_command_queue queue, cl_event event,
                   std::uint64_t enqueued_ns);
  void add_host_time(Activity* activity, std::uint64_t start_ns);

  // Counts the commands that have ended.
  void collect();

  [[nodiscard]] std::uint64_t kernels_ns() const { return kernels_ns_; }

 private:
  struct Command {
    Activity* activity;
    cl_event event;
    std::uint64_t enqueued_ns;
  };

  Activity* take(std::uint64_t key, const void* owner, const auto& describe);
  bool count_if_ended(cl_command_queue queue, const Command& command);
  void add_span(Activity& activity, const void* track, std::uint64_t start_ns,
                std::uint64_t end_ns);

  preload::ProfileFile& file_;
  std::atomic<std::uint64_t> kernels_ns_ = 0;
  std::mutex mutex_;
  std::map<std::pair<std::uint64_t, const void*>, Activity*> activities_;
  std::map<cl_command_queue, std::list<Command>> pending_;
};

}  // namespace tuner::layer
