// Traces a program, and tunes all that it launches.
#pragma once

#include "tools/app/programs/program_timing.hpp"
#include "tools/app/programs/trace.hpp"
#include "tools/app/tune/tune.hpp"

namespace tuner::app {

struct ProgramRequest {
  Words program;
  Output output = Output::as_it_is;
  TuneRequest tuning;  // which names no kernel and no workload
  int reruns = 0;      // in each way, to time the program. It may have effects, so only on request.
};

struct TunedLaunch {
  Activity activity;
  std::optional<Summary> summary;  // absent if it was not searched
  std::string why_kept;            // empty if `run` applies the winner
  bool has_tolerance = false;
  bool lacked_time = false;

  [[nodiscard]] double speedup() const;  // 1 if it is kept
};

struct ProgramSummary {
  Profile profile;
  std::vector<TunedLaunch> launches;  // the heaviest
  std::optional<WorkloadSummary> workload;
  std::optional<std::string> workload_error;
  std::optional<ProgramTiming> timing;

  [[nodiscard]] double saved_s() const;  // in the traced run's kernels, by the winners' speed-ups
};

// Throws StartError, and JobError if the program launches nothing.
ProgramSummary tune_program(const Context& context, const ProgramRequest& request);

}  // namespace tuner::app
