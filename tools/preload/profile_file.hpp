// What the OpenCL layer leaves for `trace`, in a file in memory that all traced processes map.
#pragma once

#include <atomic>

#include "tools/preload/launch_shape.hpp"

namespace tuner::preload {

inline constexpr const char* profile_variable = "TUNER_PROFILE_FILE";

enum class ActivityKind : std::uint64_t { launch, transfer, compile };

// All zeros is an empty one.
struct ProfileFile {
  using Counter = std::atomic<std::uint64_t>;
  using Text = std::array<char, 256>;

  // The launches of one key, or the calls of one function, in one process.
  struct Activity {
    Counter count;  // 0 until the rest is written
    Counter total_ns;
    ActivityKind kind;
    std::uint64_t key;
    LaunchShape shape;
    Text name;
    Text device;
    Text why_not_captured;
  };

  // On the monotonic clock. The track is a queue, or 0 for the host.
  struct Span {
    Counter end_ns;  // 0 until the rest is written
    std::uint64_t start_ns;
    std::uint64_t track;
    std::uint32_t activity;
    std::uint32_t process;
  };

  // What `trace` asks for.
  bool wants_spans;
  bool captures_only_tunable;
  std::array<char, 4096> capture_folder;  // empty if nothing is to be captured

  Counter processes;  // that have loaded the layer
  Counter captures;
  Counter captured_bytes;
  Counter lost;  // commands for which there was no activity left
  Counter activities_taken;
  Counter spans_taken;
  std::array<Activity, std::size_t{1} << 16U> activities;
  std::array<Span, std::size_t{1} << 20U> spans;
};

// A capture is a folder of this name, with these files and one for each argument's data. Its
// description is JSON; see layer/capture.cpp.
inline std::string capture_name(std::uint64_t key, const std::string& device) {
  return fingerprint(std::to_string(key) + device);
}
inline constexpr const char* capture_description = "launch.json";
inline constexpr const char* capture_source = "kernel.cl";
inline constexpr const char* capture_mark = "complete";  // holds a 1 once all data has arrived

}  // namespace tuner::preload
