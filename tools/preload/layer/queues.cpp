#include "tools/preload/layer/queues.hpp"

#include <cstring>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

namespace tuner::layer {
namespace {

using Properties = std::vector<cl_queue_properties>;

constexpr cl_command_queue_properties with_clock = CL_QUEUE_PROFILING_ENABLE;

// The lists that the program gave for the queues whose clock is hidden.
class ChangedQueues {
 public:
  cl_command_queue note(cl_command_queue queue, bool is_changed, Properties given) {
    const std::scoped_lock lock(mutex_);
    given_.erase(queue);
    if (is_changed && queue != nullptr) given_[queue] = std::move(given);
    return queue;
  }

  std::optional<Properties> given_for(cl_command_queue queue) {
    const std::scoped_lock lock(mutex_);
    const auto found = given_.find(queue);
    return found == given_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  std::mutex mutex_;
  std::map<cl_command_queue, Properties> given_;
};

ChangedQueues& changed_queues() {
  static auto* const all = new ChangedQueues;  // programs release queues while they exit
  return *all;
}

cl_command_queue create_queue(cl_context context, cl_device_id device,
                              cl_command_queue_properties flags, cl_int* status) {
  return changed_queues().note(
      next.clCreateCommandQueue(context, device, flags | with_clock, status),
      (flags & with_clock) == 0, {});
}

cl_command_queue create_queue_from_list(cl_context context, cl_device_id device,
                                        const cl_queue_properties* list, cl_int* status) {
  Properties given;
  Properties ours{CL_QUEUE_PROPERTIES, 0};
  for (const auto* pair = list; pair != nullptr && *pair != 0; pair += 2) {
    given.insert(given.end(), pair, pair + 2);
    if (*pair == CL_QUEUE_PROPERTIES) {
      ours[1] = pair[1];
    } else {
      ours.insert(ours.end(), pair, pair + 2);
    }
  }
  if (list != nullptr) given.push_back(0);
  const bool is_changed = (ours[1] & (with_clock | CL_QUEUE_ON_DEVICE)) == 0;
  ours[1] |= with_clock;
  ours.push_back(0);
  return changed_queues().note(next.clCreateCommandQueueWithProperties(
                                   context, device, is_changed ? ours.data() : list, status),
                               is_changed, std::move(given));
}

cl_int queue_info(cl_command_queue queue, cl_command_queue_info what, std::size_t size, void* value,
                  std::size_t* size_returned) {
  const bool shows_clock = what == CL_QUEUE_PROPERTIES || what == CL_QUEUE_PROPERTIES_ARRAY;
  const auto given = shows_clock ? changed_queues().given_for(queue) : std::nullopt;
  if (given && what == CL_QUEUE_PROPERTIES_ARRAY &&
      next.clGetCommandQueueInfo(queue, what, 0, nullptr, nullptr) == CL_SUCCESS) {
    const auto bytes = std::as_bytes(std::span(*given));
    if (value != nullptr && size < bytes.size()) return CL_INVALID_VALUE;
    if (value != nullptr && !bytes.empty()) std::memcpy(value, bytes.data(), bytes.size());
    if (size_returned != nullptr) *size_returned = bytes.size();
    return CL_SUCCESS;
  }
  const auto status = next.clGetCommandQueueInfo(queue, what, size, value, size_returned);
  if (given && status == CL_SUCCESS && value != nullptr)
    *static_cast<cl_command_queue_properties*>(value) &= ~with_clock;
  return status;
}

}  // namespace

void wrap_queues(cl_icd_dispatch& table) {
  table.clCreateCommandQueue = create_queue;
  table.clCreateCommandQueueWithProperties = create_queue_from_list;
  table.clGetCommandQueueInfo = queue_info;
}

bool hides_profiling(cl_event event) {
  return changed_queues()
      .given_for(query<cl_command_queue>(next.clGetEventInfo, event,
                                         cl_event_info{CL_EVENT_COMMAND_QUEUE}))
      .has_value();
}

}  // namespace tuner::layer
