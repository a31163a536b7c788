#pragma once

#include <atomic>

#include "tuner/core/error.hpp"

namespace tuner {

// Tells long work that its caller wants it to end. Unlike std::stop_token it views a plain flag,
// which a signal handler may set. The flag must outlive the work.
class StopToken {
 public:
  StopToken() = default;  // never asks
  explicit StopToken(const std::atomic<bool>& flag) : flag_(&flag) {}

  [[nodiscard]] bool is_requested() const { return flag_ != nullptr && *flag_; }
  void throw_if_requested() const {
    if (is_requested()) throw Interrupted();
  }

 private:
  const std::atomic<bool>* flag_ = nullptr;
};

}  // namespace tuner
