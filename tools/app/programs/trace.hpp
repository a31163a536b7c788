// Records the CLBlast calls of a program.
#pragma once

#include "tools/app/context.hpp"

namespace tuner::app {

// Runs the program as supervise() does, writes its calls as a workload, and returns how it ended.
SubprocessResult trace(const Context& context, const Words& program, const std::string& output);

}  // namespace tuner::app
