// docs/service.md states these.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tuner::service::limits {

inline constexpr std::size_t head_bytes = 16'384;
inline constexpr std::size_t target_bytes = 8192;
inline constexpr std::uint64_t job_bytes = 16'384;
inline constexpr std::uint64_t upload_bytes = 1'000'000'000;
inline constexpr int job_nesting = 4;

inline constexpr int connections = 64;
inline constexpr double head_s = 5;  // from a connection's start, or from the last answer
inline constexpr double stall_s = 10;
inline constexpr double least_bytes_per_s = 10'000;

// Uploads, exports and comparisons.
inline constexpr int commands = 4;
inline constexpr double command_s = 600;
inline constexpr std::uint64_t command_memory_bytes = 2'000'000'000;

inline constexpr std::size_t waiting_jobs = 100;
inline constexpr std::size_t ended_jobs = 200;
inline constexpr std::int64_t page = 1000;

}  // namespace tuner::service::limits
