// The CLBlast calls that traced processes have counted.
#pragma once

#include <string>

#include "tools/preload/trace_file.hpp"

namespace tuner::app {

std::int64_t count_calls(const preload::TraceFile& file);

// As a workload. Returns the number of its rows.
std::int64_t write_calls(const preload::TraceFile& file, const std::string& path);

// Logs why there may be none.
void explain_silence(const preload::TraceFile& file);

}  // namespace tuner::app
