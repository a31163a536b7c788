// The functions that the loader passes a program's calls through, and what they share. Whatever
// goes wrong in one, the call goes on as the program made it.
#pragma once

#include "tools/preload/layer/capture.hpp"
#include "tools/preload/layer/local_sizes.hpp"

namespace tuner::layer {

struct State {
  explicit State(preload::ProfileFile* profile_file)
      : file(profile_file), programs(file != nullptr && file->capture_folder[0] != 0) {}

  preload::ProfileFile* file;  // null unless the program is traced
  Programs programs;
  Kernels kernels{programs};
  std::optional<Profiler> profiler;
  std::optional<Capturer> capturer;
  std::optional<LocalSizes> local_sizes;

  // A captured launch's event would let the program overwrite the output before it is copied. So
  // the program gets the copy's event, which answers as the launch's. Both are kept.
  std::mutex mutex;
  std::map<cl_event, cl_event> launch_events;
};

inline State* state = nullptr;  // never freed, since programs call OpenCL while they exit

bool ignore_errors(const auto& step) try {
  step();
  return true;
} catch (const std::exception&) {
  return false;
}

void wrap_programs(cl_icd_dispatch& table);  // and kernels
void wrap_commands(cl_icd_dispatch& table);

}  // namespace tuner::layer
