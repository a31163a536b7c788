#include "tuner/process/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <initializer_list>

#include "tuner/core/error.hpp"

namespace tuner {
namespace {

std::atomic<bool> interrupted = false;

}  // namespace

void catch_interrupts() {
  const auto raise_flag = [](int) { interrupted = true; };
  std::signal(SIGINT, raise_flag);
  std::signal(SIGTERM, raise_flag);
  if (std::signal(SIGHUP, raise_flag) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // under nohup
}

void stop_catching_interrupts() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, SIG_DFL) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  throw_if_interrupted();
}

bool is_interrupted() { return interrupted; }

void throw_if_interrupted() {
  if (interrupted) throw Interrupted();
}

}  // namespace tuner
