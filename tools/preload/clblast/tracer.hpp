// Counts this process's calls in the file of `trace`.
#pragma once

#include <map>
#include <mutex>

#include "tools/preload/clblast/library.hpp"
#include "tools/preload/trace_file.hpp"

namespace tuner::preload {

class Tracer {
 public:
  // Throws std::system_error.
  explicit Tracer(const char* address);

  void count(const Library& library, cl_device_id device, const Call& call);

 private:
  TraceFile* file_;
  std::mutex mutex_;
  std::map<std::pair<cl_device_id, Call>, TraceFile::TrialStore*> records_;
};

}  // namespace tuner::preload
