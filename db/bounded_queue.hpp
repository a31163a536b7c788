// Carries rows to a second thread in batches, so that storing them overlaps with reading the next.
#pragma once

#include <functional>
#include <future>
#include <utility>
#include <vector>

namespace tuner::db {

// Until drain() returns, what `store` uses belongs to that thread. Its errors come out of a later
// call.
template <typename Load>
class BoundedQueue {
 public:
  explicit BoundedQueue(std::function<void(const Load&)> store) : store_(std::move(store)) {}

  void add(Load load) {
    constexpr std::size_t batch = 4096;
    loading_.push_back(std::move(load));
    if (loading_.size() < batch) return;
    take_turns();
    under_way_ = std::async(std::launch::async, [this] { unload(); });
  }

  void drain() {
    take_turns();
    unload();
  }

 private:
  void take_turns() {
    if (under_way_.valid()) under_way_.get();
    unloading_.clear();
    unloading_.swap(loading_);
  }

  void unload() {
    for (const auto& load : unloading_) store_(load);
  }

  std::function<void(const Load&)> store_;
  std::vector<Load> loading_;
  std::vector<Load> unloading_;
  std::future<void> under_way_;  // waits when it is destroyed, so it stands last
};

}  // namespace tuner::db
