// Starts a user's program with our libraries in it.
#pragma once

#include <map>

#include "tools/app/programs/run_plan.hpp"

namespace tuner::app {

// For all programs that this process starts. Both throw JobError if the library is missing.
void arrange_preload(const Context& context);
void arrange_layer(const Context& context);

// Likewise, and the libraries will apply the stored results. Throws JobError if there are none.
void arrange_tuned_run(const Context& context, Kernels allowed, bool is_verbose);

// Takes back what is arranged while it exists, so that workers start without it.
class EnvironmentScope {
 public:
  EnvironmentScope();
  EnvironmentScope(const EnvironmentScope&) = delete;
  EnvironmentScope& operator=(const EnvironmentScope&) = delete;
  ~EnvironmentScope();

 private:
  std::map<std::string, std::string> before_;
};

// Becomes the program. If it cannot be run, it returns a shell's status for that: 126 or 127.
int become(Words program);

enum class Output { as_it_is, to_standard_error };

// Runs the program, and passes on the signals that are sent to this process. Throws StartError.
SubprocessResult supervise(const Words& program, Output output);

int status_of(const StartError& error);  // logs it, and is 126 or 127

}  // namespace tuner::app
