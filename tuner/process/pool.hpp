// The worker processes of one command. They compile side by side and take turns on the device.
// The pool has no thread: all happens inside wait().
#pragma once

#include <deque>
#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "tuner/core/clock.hpp"
#include "tuner/job/runner.hpp"
#include "tuner/process/device_lock.hpp"
#include "tuner/process/resources.hpp"
#include "tuner/process/worker.hpp"

namespace tuner {

// Asks a worker, so that no driver is ever loaded into the parent.
Inventory list_devices(const WorkerCommand& command, StopToken stop = {});

struct PoolOptions {
  WorkerCommand command;
  Device device;
  PoolSize size;
  double began_s = uptime_s();  // the zero of now()
  StopToken stop;
};

class WorkerPool final : public Runner {
 public:
  // Starts all workers at once, each of them ready for `problem`.
  WorkerPool(PoolOptions options, Problem problem);
  ~WorkerPool() override;

  // Drops all that is unfinished, and makes the workers ready for another problem. If none could
  // start for the last one, new ones are tried.
  void turn_to(const Problem& problem);

  // Of the present problem. Waits for the first worker.
  const Installation& installation();

  // From this time on, wait() throws BudgetError with this text.
  void stop_at(double deadline_s, std::string message);

  [[nodiscard]] double now() const override;
  [[nodiscard]] int capacity() const override {
    return static_cast<int>(slots_.size()) + unstarted_;
  }
  [[nodiscard]] bool has_room() const override;
  [[nodiscard]] bool has_built(const Request& request) const override;
  Ticket submit(Request request, std::function<void()> before_launch) override;
  std::optional<Completion> wait() override;
  void cancel() override;

 private:
  struct Task {
    Ticket ticket = 0;
    Request request;
    std::function<void()> before_launch;
    bool retried = false;
    int faults = 0;
    double waited_s = 0;  // in the queue, while the device was free
  };

  struct Slot {
    Worker worker;
    std::optional<Task> task;
    int failed_starts = 0;
  };

  [[nodiscard]] Worker spawn(bool warms_up) const;
  void fill();
  void start_workers(int most);
  void replace_worker(Slot& slot);
  void tick();
  double sleep();
  void on_finished(Slot& slot, report::Finished finished);
  void on_fault(Slot& slot, const std::string& cause);
  void dispatch();
  void arbitrate(double elapsed_s);
  void announce_launch(Task& task);

  PoolOptions options_;
  order::Open open_;
  DeviceLock lock_;
  std::list<Slot> slots_;
  int unstarted_ = 0;
  std::vector<std::unique_ptr<WorkerProcess>> dying_;
  std::deque<Task> queue_;
  std::deque<Completion> completions_;
  std::optional<Installation> installation_;
  Ticket next_ticket_ = 1;
  double last_tick_s_ = uptime_s();
  double uncounted_s_ = 0;
  std::optional<double> deadline_s_;
  std::string deadline_message_;
  std::optional<double> blocked_s_;  // for how long another command has kept us from the device
};

}  // namespace tuner
