// What `tune --workload` reports.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/queries.hpp"
#include "kernels/calls/tuning.hpp"
#include "tools/cli/workload_file.hpp"

namespace tuner::cli {

// Of one family's calls in one precision.
struct FieldSummary {
  Problem problem;
  std::string run_id;
  kernels::calls::FieldResult result;
  std::optional<std::string> error;
};

struct WorkloadSummary {
  std::string file;
  Device device;

  std::vector<FieldSummary> fields;
  std::vector<ListedCall> left_alone;
  double wall_s = 0;
};

void print_workload_summary(const WorkloadSummary& summary, const std::string& run_command);
void print_workload_json(const WorkloadSummary& summary);

// Its calls and its sets.
void print_lineup(const Lineup& lineup);

}  // namespace tuner::cli
