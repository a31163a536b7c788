// What tuning has found.
#pragma once

#include "db/queries.hpp"
#include "tools/app/workload/workload_file.hpp"
#include "tuner/job/suspects.hpp"
#include "tuner/measure/objective.hpp"

namespace tuner::app {

// Of one kernel's problem, or of a workload's calls of one family in one precision.
struct Summary {
  db::Subject subject;
  std::optional<std::string> error;  // there is then no result
  bool lacked_time = false;
  bool is_companion = false;  // it was not asked for, but is chosen together with one that was
  std::string remark;
  bool ranks_whole_calls = false;
  std::string run_id;
  Configuration current;
  TuningResult result;
  std::optional<Threshold> threshold;
  std::optional<DispatchTable> dispatch;  // of its family over the spread, for `run` and the header
  std::optional<DispatchTable> under_run;  // of a native kernel; see with_substitute
  std::vector<std::string> restriction;    // see Kernel::restriction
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
  std::vector<std::pair<std::string, double>> largest_errors;  // by the kind of inputs
  std::vector<std::string> check_warnings;
  std::vector<Suspect> suspects;

  [[nodiscard]] db::Winner winner() const { return {.subject = subject, .standing = result.best}; }

  // The baseline's cost under the objective, over the winner's.
  [[nodiscard]] std::optional<double> gain() const {
    const auto cost = [objective = Objective(subject.problem)](const Standing& standing) {
      return objective.cost({{}, standing.samples, standing.metrics}, standing.clock);
    };
    return result.baseline ? std::optional(cost(*result.baseline) / cost(result.best))
                           : std::nullopt;
  }

  // It has no result, or one that proves nothing.
  [[nodiscard]] bool has_failed() const { return error || !result.shortfall.empty(); }
};

struct WorkloadSummary {
  std::string file;
  Device device;

  std::vector<Summary> groups;
  std::vector<WorkloadCall> left_alone;
  double wall_s = 0;
};

}  // namespace tuner::app
