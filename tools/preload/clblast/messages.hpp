// All that the preloaded library writes, to standard error.
#pragma once

#include <fmt/format.h>

#include <atomic>
#include <cstdio>
#include <string>

namespace tuner::preload {

// Only the first is shown.
inline void complain(const std::string& cause) {
  static std::atomic_flag has_complained;
  if (has_complained.test_and_set()) return;
  std::fputs(fmt::format("tuner: {}; CLBlast's default parameters are used\n", cause).c_str(),
             stderr);
}

// For --verbose.
inline void tell_of(const std::string& name, const std::string& device, int precision,
                    const std::string& why_kept) {
  std::fputs(
      fmt::format("tuner: {} {} (precision {}, {}){}{}\n", why_kept.empty() ? "applied" : "kept",
                  name, precision, device, why_kept.empty() ? "" : ": ", why_kept)
          .c_str(),
      stderr);
}

}  // namespace tuner::preload
