// `tune --workload`: from a file of calls to stored dispatch tables.
#pragma once

#include "tools/cli/flags/search_flags.hpp"
#include "tools/cli/flags/target.hpp"

namespace tuner::cli {

struct WorkloadFlags {
  Text file;
  Text most_sets;

  void declare(Flags& flags);
};

// Returns the exit status.
int tune_workload(const WorkloadFlags& workload, const ProblemFlags& problem,
                  const DeviceFlags& device, const SearchFlags& search, const CommonFlags& common);

}  // namespace tuner::cli
