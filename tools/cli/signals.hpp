#pragma once

#include <atomic>
#include <csignal>

#include "tuner/core/stop_token.hpp"

namespace tuner::cli {

// From now on SIGINT, SIGTERM and SIGHUP only raise the token, so that the command ends in order.
inline StopToken catch_interrupts() {
  static std::atomic<bool> is_interrupted = false;
  const auto raise_flag = [](int) { is_interrupted = true; };
  std::signal(SIGINT, raise_flag);
  std::signal(SIGTERM, raise_flag);
  if (std::signal(SIGHUP, raise_flag) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // under nohup
  return StopToken(is_interrupted);
}

}  // namespace tuner::cli
