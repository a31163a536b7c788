// Where a traced program's time on the device went.
#pragma once

#include <iosfwd>
#include <vector>

#include "tools/preload/profile_file.hpp"

namespace tuner::app {

// The launches of one kernel at one size, or the calls of one function, over all processes.
struct Activity {
  preload::ActivityKind kind = preload::ActivityKind::launch;
  std::string name;
  std::string device;
  std::uint64_t key = 0;
  preload::LaunchShape shape;
  std::int64_t count = 0;
  double total_ms = 0;
  std::string why_not_captured;
  std::string capture;  // its T1 file

  [[nodiscard]] std::string global_text() const {
    return preload::extents_text(shape.global, shape.dimensions);
  }
  [[nodiscard]] std::string local_text() const {
    return preload::extents_text(shape.local, shape.dimensions);
  }
};

struct Profile {
  Profile() = default;
  explicit Profile(const preload::ProfileFile& file);

  [[nodiscard]] double total_ms(preload::ActivityKind kind) const;

  // The launches that are worth tuning.
  [[nodiscard]] std::vector<Activity*> heaviest();

  std::vector<Activity> activities;  // the longest first
  double wall_s = 0;
};

// In Chrome's trace format.
void write_timeline(std::ostream& out, const preload::ProfileFile& file);

}  // namespace tuner::app
