#include "tools/preload/layer/profiler.hpp"

#include <unistd.h>

#include <chrono>

namespace tuner::layer {

using preload::ActivityKind;

std::uint64_t monotonic_ns() {
  return static_cast<std::uint64_t>(
      std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count());
}

void store_text(preload::ProfileFile::Text& place, std::string_view text) {
  place.at(text.copy(place.data(), place.size() - 1)) = '\0';
}

Activity* Profiler::take(std::uint64_t key, const void* owner, const auto& describe) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = activities_.find({key, owner}); found != activities_.end())
    return found->second;
  const auto index = file_.activities_taken++;
  if (index >= file_.activities.size()) return nullptr;
  auto& activity = file_.activities.at(index);
  activity.key = key;
  describe(activity);
  return activities_[{key, owner}] = &activity;
}

Activity* Profiler::activity_of(const Launch& launch, const Kernel& kernel) {
  const auto shape = launch.shape();
  auto* const device = device_of(launch.queue);
  return take(preload::launch_key(kernel.hash, shape), device, [&](Activity& activity) {
    activity.shape = shape;
    store_text(activity.name, kernel.name);
    store_text(activity.device, device_text(device, CL_DEVICE_NAME));
  });
}

Activity* Profiler::activity_of(ActivityKind kind, const char* function) {
  return take(0, function, [&](Activity& activity) {
    activity.kind = kind;
    store_text(activity.name, function);
  });
}

void Profiler::add_command(Activity* activity, cl_command_queue queue, cl_event event,
                           std::uint64_t enqueued_ns) {
  if (activity == nullptr) {
    ++file_.lost;
    next.clReleaseEvent(event);
    return;
  }
  ++activity->count;
  const std::scoped_lock lock(mutex_);
  pending_[queue].push_back({activity, event, enqueued_ns});
}

void Profiler::add_host_time(Activity* activity, std::uint64_t start_ns) {
  if (activity == nullptr) return;
  ++activity->count;
  add_span(*activity, nullptr, start_ns, monotonic_ns());
}

// The driver is asked without the lock, since its callbacks may enqueue while it holds its own.
void Profiler::collect() {
  decltype(pending_) taken;
  {
    const std::scoped_lock lock(mutex_);
    taken.swap(pending_);
  }
  for (auto& [queue, commands] : taken) {
    while (!commands.empty() && count_if_ended(queue, commands.front())) commands.pop_front();
  }
  std::erase_if(taken, [](const auto& entry) { return entry.second.empty(); });
  if (taken.empty()) return;
  const std::scoped_lock lock(mutex_);
  for (auto& [queue, commands] : pending_) taken[queue].splice(taken[queue].end(), commands);
  pending_.swap(taken);
}

bool Profiler::count_if_ended(cl_command_queue queue, const Command& command) {
  const auto status = status_of(command.event);
  if (status > CL_COMPLETE) return false;
  const auto time = [&](cl_profiling_info which) {
    cl_ulong ns = 0;
    next.clGetEventProfilingInfo(command.event, which, sizeof ns, &ns, nullptr);
    return ns;
  };
  const auto start = time(CL_PROFILING_COMMAND_START);
  if (const auto end = time(CL_PROFILING_COMMAND_END);
      status == CL_COMPLETE && start > 0 && end >= start) {
    const auto shift =
        file_.wants_spans ? command.enqueued_ns - time(CL_PROFILING_COMMAND_QUEUED) : 0;
    add_span(*command.activity, queue, start + shift, end + shift);
  }
  next.clReleaseEvent(command.event);
  return true;
}

void Profiler::add_span(Activity& activity, const void* track, std::uint64_t start_ns,
                        std::uint64_t end_ns) {
  activity.total_ns += end_ns - start_ns;
  if (activity.kind == ActivityKind::launch) kernels_ns_ += end_ns - start_ns;
  if (!file_.wants_spans) return;
  const auto index = file_.spans_taken++;
  if (index >= file_.spans.size()) return;
  auto& span = file_.spans.at(index);
  span.start_ns = start_ns;
  span.track = reinterpret_cast<std::uintptr_t>(track);
  span.activity = static_cast<std::uint32_t>(&activity - file_.activities.data());
  span.process = static_cast<std::uint32_t>(getpid());
  span.end_ns = end_ns;
}

}  // namespace tuner::layer
