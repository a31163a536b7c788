// Runs a program, and records its OpenCL commands and its CLBlast calls.
#pragma once

#include "tools/app/programs/launch.hpp"
#include "tools/app/programs/profile.hpp"
#include "tools/app/values.hpp"

namespace tuner::app {

struct TraceRequest {
  Words program;
  Output output = Output::as_it_is;
  Text calls;     // the file for its CLBlast calls, as a workload
  Text timeline;  // the file for the Chrome trace
  Text captures;  // the folder for its heaviest launches
};

struct Trace {
  SubprocessResult ending;
  Profile profile;
  std::int64_t clblast_calls = 0;
};

// Runs the program as supervise() does, and writes the files.
Trace trace(const Context& context, const TraceRequest& request);

// For tuning: the launches whose local size may change are left in `staging`, for Capture to read.
// Without CLBlast calls, nothing is written or said of those.
Trace trace_for_tuning(const Context& context, const TraceRequest& request,
                       const std::filesystem::path& staging);

}  // namespace tuner::app
