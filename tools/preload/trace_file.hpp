// What traced processes leave for `trace`. All of them map one file in memory and count in it, so a
// call is on record the moment it is made, however its process ends.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "tools/preload/call.hpp"

namespace tuner::preload {

inline constexpr const char* trace_variable = "TUNER_TRACE_FILE";

// All zeros is an empty one.
struct TraceFile {
  struct TrialStore {
    std::atomic<std::uint64_t> count;  // 0 until the rest is written
    Call call;
    std::array<char, 128> device;
    std::array<char, 256> library;
  };

  std::atomic<std::uint64_t> processes;  // that loaded the preloaded library
  std::atomic<std::uint64_t> taken;      // records; each process takes its own
  std::atomic<std::uint64_t> lost;       // calls for which there was no record left
  std::array<TrialStore, std::size_t{1} << 18U> records;
};

static_assert(std::atomic<std::uint64_t>::is_always_lock_free, "processes share these");

}  // namespace tuner::preload
