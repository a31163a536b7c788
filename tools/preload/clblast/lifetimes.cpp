#include "tools/preload/clblast/lifetimes.hpp"

#include <utility>

namespace tuner::preload {
namespace {

constexpr std::size_t most_newer_contexts = 4;

}  // namespace

void Lifetimes::retain(const void* queue_or_context) {
  const std::scoped_lock lock(mutex_);
  ++retained_[queue_or_context];
}

Lifetimes::Ended Lifetimes::release(cl_command_queue queue) {
  const std::scoped_lock lock(mutex_);
  Ended ended;
  if (!drops_last_reference(queue)) return ended;
  for (auto& [handle, context] : contexts_) {
    if (context.queues.erase(queue) == 0) continue;
    ended.queues.push_back(queue);
    if (context.is_released && context.queues.empty()) end(handle, context, ended);
  }
  return ended;
}

Lifetimes::Ended Lifetimes::release(cl_context context) {
  const std::scoped_lock lock(mutex_);
  Ended ended;
  if (!drops_last_reference(context)) return ended;
  auto& known = contexts_[context];
  known.is_released = true;
  if (known.is_used && known.queues.empty()) end(context, known, ended);
  return ended;
}

Lifetimes::Ended Lifetimes::use(cl_command_queue queue, cl_context context) {
  const std::scoped_lock lock(mutex_);
  auto& known = contexts_[context];
  known.queues.insert(queue);
  known.last_use = contexts_.size();
  Ended ended;
  if (std::exchange(known.is_used, true)) return ended;
  for (auto& [handle, other] : contexts_) {
    if (other.is_used && other.last_use + most_newer_contexts < contexts_.size())
      end(handle, other, ended);
  }
  return ended;
}

bool Lifetimes::drops_last_reference(const void* object) {
  const auto found = retained_.find(object);
  if (found == retained_.end()) return true;
  if (--found->second == 0) retained_.erase(found);
  return false;
}

// Its entry stays, so that one which comes back is not taken for a new one.
void Lifetimes::end(cl_context handle, Context& context, Ended& ended) {
  ended.queues.insert(ended.queues.end(), context.queues.begin(), context.queues.end());
  ended.contexts.push_back(handle);
  context = {.is_released = context.is_released && !context.queues.empty()};
}

}  // namespace tuner::preload
