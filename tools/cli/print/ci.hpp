// The &&&& protocol of CCCL's benchmark runner, on standard output.
#pragma once

#include <fmt/core.h>

#include <cctype>
#include <string>

namespace tuner::cli::bench::ci {

inline void say(const std::string& words) {
  fmt::print("&&&& {}\n", words);
  std::fflush(stdout);
}

inline std::string spelt(const std::string& name) {
  std::string word;
  for (const char c : name)
    word.append(c == ' ' ? 3 : 1, std::isalnum(static_cast<unsigned char>(c)) != 0 ? c : '_');
  return word;
}

inline void begin() { say("RUNNING bench"); }
inline void pass() { say("PASSED bench"); }
inline void fail(const std::string& name) { say("FAILED " + spelt(name)); }
inline void report(const std::string& name, double ms) {
  say(fmt::format("PERF {} {:.9f} -sec", spelt(name), ms / 1000));
}

}  // namespace tuner::cli::bench::ci
