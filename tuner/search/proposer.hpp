// Runs a strategy on a thread of its own and keeps a few of its candidates ready, so that neither
// the workers nor the hand-over of the device wait for a model. The strategy gets its calls in the
// order in which they were made here, so it stays as repeatable as it is.
#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "tuner/search/strategy.hpp"

namespace tuner {

class Proposer {
 public:
  explicit Proposer(std::unique_ptr<Strategy> strategy);

  void tell(Point point, Observation observation);

  // Asks until `count` candidates are ready or on their way.
  void look_ahead(int count);

  // Waits a few milliseconds at most. Rethrows what the strategy threw.
  std::optional<Point> take();

  [[nodiscard]] bool is_exhausted() const;
  [[nodiscard]] bool has_converged() const;

 private:
  void post(std::function<void()> call);
  void work(const std::stop_token& stop);

  std::unique_ptr<Strategy> strategy_;
  int asked_ahead_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::function<void()>> calls_;
  std::deque<Point> ready_;
  std::exception_ptr error_;
  bool exhausted_ = false;
  bool converged_ = false;

  std::jthread thread_;  // last, so that it ends before the rest is destroyed
};

}  // namespace tuner
