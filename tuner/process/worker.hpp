// One worker as its parent sees it: which phase it is in, for how long, and who is to blame when
// it does not come back.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "tuner/process/worker_process.hpp"

namespace tuner {

// What a worker has to tell the pool.
using WorkerEvent = std::variant<Installation, report::Finished, report::Fault>;

class Worker {
 public:
  Worker(const WorkerCommand& command, const order::Open& open, std::int64_t memory_limit);

  [[nodiscard]] WorkerProcess& process() const { return *process_; }
  std::unique_ptr<WorkerProcess> give_up_process() && { return std::move(process_); }

  [[nodiscard]] Phase phase() const { return phase_; }
  [[nodiscard]] double phase_s() const { return phase_s_; }
  [[nodiscard]] bool holds_device() const { return holds_device_; }
  [[nodiscard]] bool has_built(const Request& request) const;

  // Whether it has, and will probably be free before another worker could build the same. A
  // request that has already waited that long, behind others, waits no more.
  [[nodiscard]] bool is_worth_awaiting(const Request& request, double waited_s) const;

  // Programs pile up in a library's cache, so a worker does not serve for ever.
  [[nodiscard]] bool is_worn_out() const;

  // Something from outside has met the current request, whose outcome therefore proves little.
  [[nodiscard]] bool was_disturbed() const { return disturbed_; }
  void disturb() { disturbed_ = true; }

  // Has an idle worker make ready for another problem. It forgets what it has built.
  void open(const order::Open& open);
  [[nodiscard]] const Problem& problem() const { return problem_; }

  void start(const Request& request);
  void grant_device();

  // Reads its messages and charges it `elapsed_s`, unless it is suspended. After a fault or a
  // tainted trial the worker is of no more use.
  std::optional<WorkerEvent> advance(double elapsed_s);

 private:
  void enter(Phase phase);
  std::optional<WorkerEvent> handle(Report report);
  std::optional<WorkerEvent> enforce_limits(double elapsed_s);
  WorkerEvent lose(Status status, const std::string& cause);
  WorkerEvent finish(report::Finished finished);

  std::unique_ptr<WorkerProcess> process_;
  std::int64_t memory_limit_;
  Problem problem_;
  std::map<std::string, double> built_;  // with the seconds that each took
  Request request_;
  Phase phase_ = Phase::starting;
  bool holds_device_ = false;
  bool disturbed_ = false;
  double phase_s_ = 0;
  double build_s_ = 0;
  double device_s_ = 0;
  double check_s_ = 0;
  double since_memory_check_s_ = 0;
};

}  // namespace tuner
