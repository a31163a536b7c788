#include "tuner/search/proposer.hpp"

#include <chrono>

namespace tuner {

Proposer::Proposer(std::unique_ptr<Strategy> strategy)
    : strategy_(std::move(strategy)),
      thread_([this](const std::stop_token& stop) { work(stop); }) {}

void Proposer::tell(Point point, Observation observation) {
  post([this, point = std::move(point), observation] { strategy_->tell(point, observation); });
}

void Proposer::look_ahead(int count) {
  for (; asked_ahead_ < count; ++asked_ahead_) {
    post([this] {
      auto point = strategy_->ask();
      const std::scoped_lock lock(mutex_);
      exhausted_ = !point;
      converged_ = strategy_->has_converged();
      if (point) ready_.push_back(std::move(*point));
    });
  }
}

std::optional<Point> Proposer::take() {
  constexpr std::chrono::milliseconds patience(2);
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, patience, [this] { return !ready_.empty() || exhausted_ || error_; });
  if (error_) std::rethrow_exception(error_);
  if (ready_.empty()) return std::nullopt;
  auto point = std::move(ready_.front());
  ready_.pop_front();
  --asked_ahead_;
  return point;
}

bool Proposer::is_exhausted() const {
  const std::scoped_lock lock(mutex_);
  return exhausted_ && ready_.empty();
}

bool Proposer::has_converged() const {
  const std::scoped_lock lock(mutex_);
  return converged_;
}

void Proposer::post(std::function<void()> call) {
  const std::scoped_lock lock(mutex_);
  calls_.push_back(std::move(call));
  changed_.notify_all();
}

void Proposer::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [this] { return !calls_.empty(); }) && !stop.stop_requested()) {
    const auto call = std::move(calls_.front());
    calls_.pop_front();
    lock.unlock();
    std::exception_ptr error;
    try {
      call();
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    if (error) error_ = error;
    changed_.notify_all();
  }
}

}  // namespace tuner
