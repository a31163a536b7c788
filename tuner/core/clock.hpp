#pragma once

#include <ctime>

namespace tuner {

// Seconds on a clock that goes on while the machine is suspended.
inline double uptime_s() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

}  // namespace tuner
