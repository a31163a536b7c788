// Workers on one device, and a run in the database: what every command that measures begins with.
#pragma once

#include <optional>
#include <string>

#include "db/run_record.hpp"
#include "kernels/spec/reference.hpp"
#include "tools/cli/flags/search_flags.hpp"
#include "tools/cli/flags/target.hpp"
#include "tuner/process/pool.hpp"

namespace tuner::cli {

struct SessionOptions {
  Device device;
  Problem problem;
  WorkerCommand command;
  std::optional<int> jobs;
  double began_s = uptime_s();
  std::vector<Problem> all_problems;  // that the session will turn to; the workers must fit each
  std::optional<double>
      calls_bytes;  // for the problems of a workload, whose calls they do not name
  std::optional<double> budget_s;
};

class Session {
 public:
  // Returns once a worker has the device open. Throws InputError if the problem does not fit the
  // device, or if the workers did not load the library that the command names.
  Session(const SessionOptions& options, Observer& observer);

  // Returns once a worker is ready for this problem. Throws JobError if none can be.
  void turn_to(const Problem& problem);

  WorkerPool& pool() { return pool_; }
  [[nodiscard]] const Installation& installation() const { return installation_; }
  [[nodiscard]] const db::Subject& subject() const { return subject_; }

 private:
  void settle_on(const Problem& problem);

  WorkerPool pool_;
  Limits limits_;
  std::map<std::shared_ptr<const kernels::spec::UserKernel>, kernels::spec::Reference> established_;
  Installation installation_;
  db::Subject subject_;
};

// For a job that has found its budget long enough. Should its plan prove wrong, it is stopped soon
// after the end of a budget that the user gave. Under the default one, it may take what it needs.
void hold_to_budget(WorkerPool& pool, const SearchSettings& settings, double unbudgeted_s = 0);

}  // namespace tuner::cli
