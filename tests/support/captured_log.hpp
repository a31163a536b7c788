#pragma once

#include <mutex>

#include "tuner/core/log.hpp"

namespace tests {

// Collects the log while it exists.
class CapturedLog {
 public:
  explicit CapturedLog(tuner::log::Level level = tuner::log::Level::info) {
    tuner::log::configure({level, [this](tuner::log::Level, const std::string& line) {
                             const std::scoped_lock lock(mutex_);
                             text_ += line + "\n";
                           }});
  }
  CapturedLog(const CapturedLog&) = delete;
  CapturedLog& operator=(const CapturedLog&) = delete;
  ~CapturedLog() { tuner::log::configure({}); }

  [[nodiscard]] std::string text() const {
    const std::scoped_lock lock(mutex_);
    return text_;
  }

 private:
  mutable std::mutex mutex_;
  std::string text_;
};

}  // namespace tests
