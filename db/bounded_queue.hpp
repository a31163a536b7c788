// Carries rows to a second thread in batches, so that storing them overlaps with reading the next.
#pragma once

#include <functional>
#include <future>
#include <utility>
#include <vector>

namespace tuner::db {

// Until drain() returns, the caller must not touch what `store` uses. An exception of `store` is
// thrown by a later add() or drain().
template <typename Item>
class BoundedQueue {
 public:
  explicit BoundedQueue(std::function<void(const Item&)> store) : store_(std::move(store)) {}

  void add(Item item) {
    constexpr std::size_t batch = 4096;
    filling_.push_back(std::move(item));
    if (filling_.size() < batch) return;
    swap_batches();
    worker_ = std::async(std::launch::async, [this] { store_batch(); });
  }

  void drain() {
    swap_batches();
    store_batch();
  }

 private:
  void swap_batches() {
    if (worker_.valid()) worker_.get();
    storing_.clear();
    storing_.swap(filling_);
  }

  void store_batch() {
    for (const auto& item : storing_) store_(item);
  }

  std::function<void(const Item&)> store_;
  std::vector<Item> filling_;
  std::vector<Item> storing_;
  std::future<void> worker_;  // waits when it is destroyed, so it must be the last member
};

}  // namespace tuner::db
