// Tuning, from a request to stored winners.
#pragma once

#include "tools/app/device_choice.hpp"
#include "tools/app/problem_choice.hpp"
#include "tools/app/tune/search_settings.hpp"
#include "tools/app/tune/summary.hpp"

namespace tuner::app {

struct TuneRequest {
  ProblemChoice problem;
  Text workload;  // a file of calls. With the kernel "gemm" it is a list of that kernel's problems.
  std::optional<int> most_sets;  // of a workload, for each family and precision
  DeviceChoice device;
  SearchSettings search;
  Text output;  // a folder to export the winners to
  bool for_upstream = false;
  bool unrestricted = false;

  [[nodiscard]] bool tunes_clblast_calls() const;
  [[nodiscard]] bool is_list() const { return problem.is_list() || workload; }
  [[nodiscard]] bool exports_unrestricted() const { return unrestricted || for_upstream; }
};

struct TuneResult {
  Device device;
  std::vector<Summary> summaries;
  std::vector<Summary> companions;
  std::optional<WorkloadSummary> workload;  // instead
  double wall_s = 0;

  // Only of tune_all_devices, in place of an exception.
  std::optional<std::string> error;
  bool is_input_error = false;
};

struct TunePlan {
  std::vector<Problem> problems;  // none for a workload of CLBlast's calls
  SearchSettings settings;        // with its defaults

  [[nodiscard]] Language language() const;  // CUDA, if any problem is in it
};

// Throws InputError for all faults of a request that need no device.
TunePlan plan_tuning(const TuneRequest& request);

// The file to which the winner of a kernel that is not CLBlast's is exported.
std::string header_name(const Problem& problem, bool is_list);

// Throws InputError, JobError or Interrupted. In a list, a problem that fails has that in its
// summary.
TuneResult tune(const Context& context, const TuneRequest& request);

// Each device is tuned in a thread of its own, with its own observer. Identical ones divide the
// search.
std::vector<TuneResult> tune_all_devices(
    const Context& context, const TuneRequest& request,
    const std::function<std::shared_ptr<Observer>()>& make_observer);

}  // namespace tuner::app
