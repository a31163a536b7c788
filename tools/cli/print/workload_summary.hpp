// What `tune --workload` reports.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/queries.hpp"
#include "kernels/clblast/calls/tuning.hpp"
#include "tools/app/workload/workload_file.hpp"

namespace tuner::cli {

// Of one family's calls in one precision.
struct GroupSummary {
  Problem problem;
  std::string run_id;
  kernels::calls::GroupResult result;
  std::optional<std::string> error;
};

struct WorkloadSummary {
  std::string file;
  Device device;

  std::vector<GroupSummary> groups;
  std::vector<ListedCall> left_alone;
  double wall_s = 0;
};

void print_workload_summary(const WorkloadSummary& summary, const std::string& run_command);
void print_workload_json(const WorkloadSummary& summary);

// Its calls and its sets.
void print_dispatch_table(const DispatchTable& dispatch);

}  // namespace tuner::cli
