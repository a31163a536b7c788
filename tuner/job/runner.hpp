// Where trials are carried out. The worker pool is the real one; tests stand in for it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tuner/core/problem.hpp"
#include "tuner/core/trial.hpp"
#include "tuner/job/executor.hpp"
#include "tuner/measure/limits.hpp"
#include "tuner/measure/stopping_rule.hpp"

namespace tuner {

struct Request {
  Problem problem;
  Configuration configuration;
  std::vector<Shape> shapes{Shape{}};
  std::vector<Shape> checked_shapes;  // then each of these is run once and checked, but not timed
  std::string build_mode;             // see Executor::build
  // Tells apart programs that one configuration can have. A request goes to the worker that has
  // already built its program, if there is one.
  std::string program;
  bool compiles_anew = false;  // even if the worker or the driver has the program

  SamplingPlan plan;  // its cut-off is for the first shape, and ends the trial
  Limits limits;
};

using Ticket = std::uint64_t;

struct Completion {
  Ticket ticket = 0;
  Trial trial;
};

class Runner {
 public:
  virtual ~Runner() = default;

  // Seconds of the budget used so far. Waiting for another command's use of the device, and a
  // suspension of this one, do not count.
  [[nodiscard]] virtual double now() const = 0;

  [[nodiscard]] virtual int capacity() const = 0;

  // Whether a new request would start at once.
  [[nodiscard]] virtual bool has_room() const = 0;
  [[nodiscard]] virtual bool has_built(const Request& request) const = 0;

  // `before_launch` is called before any of the request's code reaches the device.
  virtual Ticket submit(Request request, std::function<void()> before_launch) = 0;

  // Waits a moment at most. Throws Interrupted; JobError if the device is lost; and BudgetError,
  // with all that is unfinished dropped, if the time is up.
  virtual std::optional<Completion> wait() = 0;

  // Drops all that is unfinished.
  virtual void cancel() = 0;
};

// Runs the requests side by side on an idle runner, and hands over each trial as it ends.
void run_each(Runner& runner, const std::vector<Request>& requests,
              const std::function<void(std::size_t request, Trial)>& on_trial);

// The same, but it returns the trials, in the requests' order.
std::vector<Trial> run_all(Runner& runner, const std::vector<Request>& requests);

}  // namespace tuner
