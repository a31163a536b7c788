// Workers on one device, and a run in the database: what every command that measures begins with.
#pragma once

#include <optional>
#include <string>

#include "db/run_record.hpp"
#include "kernels/kernel.hpp"
#include "tools/app/context.hpp"
#include "tuner/process/pool.hpp"

namespace tuner::app {

struct SessionOptions {
  Device device;
  Problem problem;
  std::optional<int> jobs;
  double began_s = uptime_s();
  std::vector<Problem> all_problems;  // that the session will turn to; the workers must fit each
  std::optional<double> data_bytes;   // of a worker, where the problems do not tell
  std::optional<double> budget_s;
  bool needs_reference = true;  // of a user's kernel
};

class Session {
 public:
  // Returns once a worker has the device open. Throws InputError if the problem does not fit the
  // device, or if the workers did not load the library that the context names.
  Session(const Context& context, const SessionOptions& options);

  // Returns once a worker is ready for this problem. Throws JobError if none can be.
  void turn_to(const Problem& problem);

  // Unless the database has them for this driver. The subject's device gets them, and so they are
  // stored with its next run.
  void measure_peaks(const Context& context, Precision precision);

  WorkerPool& pool() { return pool_; }
  [[nodiscard]] const Installation& installation() const { return installation_; }
  [[nodiscard]] const db::Subject& subject() const { return subject_; }

 private:
  void settle_on(const Problem& problem);

  WorkerPool pool_;
  Limits limits_;
  // Those that took runs to establish. The problem keeps its kernel alive.
  std::map<const kernels::Kernel*, std::pair<Problem, kernels::Reference>> established_;
  Installation installation_;
  db::Subject subject_;
};

}  // namespace tuner::app
