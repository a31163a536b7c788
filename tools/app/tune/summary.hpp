// What tuning has found.
#pragma once

#include "db/queries.hpp"
#include "kernels/clblast/calls/tuning.hpp"
#include "tools/app/workload/workload_file.hpp"
#include "tuner/job/suspects.hpp"

namespace tuner::app {

// Of one problem.
struct Summary {
  db::Subject subject;
  std::optional<std::string> error;  // there is then no result
  bool lacked_time = false;
  std::string remark;
  bool ranks_whole_calls = false;
  std::string run_id;
  Configuration current;
  TuningResult result;
  std::optional<Threshold> threshold;
  std::vector<std::string> restriction;  // see Kernel::restriction
  bool exports_unrestricted = false;
  int surveyed = 0;  // sets of the stock tuner
  double wall_s = 0;
  int workers = 0;
  std::uint64_t seed = 0;
  std::vector<std::string> exported;

  // Of a user's kernel.
  std::string reference;
  std::string reference_account;
  std::string checked_sizes;
  std::vector<std::string> check_warnings;
  std::vector<Suspect> suspects;

  // It has no result, or one that proves nothing.
  [[nodiscard]] bool has_failed() const { return error || !result.shortfall.empty(); }
};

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

}  // namespace tuner::app
