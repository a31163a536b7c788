#include "tools/preload/clblast/lifetimes.hpp"

#include <algorithm>

namespace tuner::preload {
namespace {

constexpr int most_unheld_contexts = 8;  // a machine seldom has more devices

}  // namespace

void Lifetimes::create(cl_context context) {
  const std::scoped_lock lock(mutex_);
  held_.insert(context);
}

void Lifetimes::retain(const void* queue_or_context) {
  const std::scoped_lock lock(mutex_);
  ++retained_[queue_or_context];
}

Lifetimes::Ended Lifetimes::release(cl_command_queue queue) {
  const std::scoped_lock lock(mutex_);
  Ended ended;
  if (!drops_last_reference(queue)) return ended;
  for (auto& context : used_) {
    if (context.queues.erase(queue) > 0) ended.queues.push_back(queue);
  }
  return end_unheld(std::move(ended));
}

Lifetimes::Ended Lifetimes::release(cl_context context) {
  const std::scoped_lock lock(mutex_);
  if (drops_last_reference(context)) held_.erase(context);
  return end_unheld();
}

Lifetimes::Ended Lifetimes::use(cl_command_queue queue, cl_context context) {
  const std::scoped_lock lock(mutex_);
  const auto known = std::ranges::find(used_, context, &UsedContext::handle);
  const bool is_new = known == used_.end();
  if (is_new) {
    used_.push_front({context});
  } else {
    used_.splice(used_.begin(), used_, known);
  }
  used_.front().queues.insert(queue);
  return is_new ? end_unheld() : Ended();
}

bool Lifetimes::drops_last_reference(const void* object) {
  const auto found = retained_.find(object);
  if (found == retained_.end()) return true;
  if (--found->second == 0) retained_.erase(found);
  return false;
}

Lifetimes::Ended Lifetimes::end_unheld(Ended ended) {
  int kept = 0;
  used_.remove_if([&](const UsedContext& context) {
    if (held_.contains(context.handle) ||
        (!context.queues.empty() && ++kept <= most_unheld_contexts))
      return false;
    ended.queues.insert(ended.queues.end(), context.queues.begin(), context.queues.end());
    ended.contexts.push_back(context.handle);
    return true;
  });
  return ended;
}

}  // namespace tuner::preload
