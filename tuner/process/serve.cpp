#include "tuner/process/serve.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <utility>

#include "tuner/backend/backend.hpp"
#include "tuner/backend/opencl/cache_bypass.hpp"
#include "tuner/measure/energy.hpp"
#include "tuner/measure/objective.hpp"
#include "tuner/process/pinned_threads.hpp"
#include "tuner/process/protocol.hpp"

namespace tuner {
namespace {

using Steady = std::chrono::steady_clock;

// A timing that is this much slower than a later run was stalled.
constexpr double stalled_ratio = 1.5;

// Runs that only check need no flush.
bool has_cold_cache(const Request& request) {
  return request.problem.arguments.contains(cold_cache_argument) && !request.plan.check_each_run;
}

// Carries out one request, telling the parent of every phase.
class Attempt {
 public:
  Attempt(Channel& channel, Executor& executor, const Request& request, bool is_cpu,
          const std::function<double()>& counter)
      : channel_(channel),
        executor_(executor),
        request_(request),
        is_cpu_(is_cpu),
        counter_(counter) {}

  report::Finished run() && {
    try {
      shapes_ = request_.shapes;
      shapes_.insert(shapes_.end(), request_.checked_shapes.begin(), request_.checked_shapes.end());
      executor_.prepare(request_.configuration, shapes_);
      enter(Phase::building);
      build();
      acquire_device();
      std::optional<PinnedThreads> spread;
      if (is_cpu_ || request_.plan.check_each_run) spread.emplace();
      request_.plan.takes_turns ? measure_in_turns() : measure_one_by_one();
      for (auto shape = request_.shapes.size(); shape < shapes_.size(); ++shape) {
        reset(shape);
        run(shape);
        check(shape, shape + 1 == shapes_.size());
      }
      return {.trial = std::move(trial_)};
    } catch (const CandidateFailure& failure) {
      return failed(failure);
    }
  }

 private:
  void enter(Phase phase) {
    channel_.send(Report(report::Entered{phase}));
    reported_ = Steady::now();
  }

  void build() {
    std::optional<opencl::CacheBypass> bypass;
    if (request_.compiles_anew) {
      executor_.forget_programs();
      bypass.emplace();
    }
    executor_.build(request_.build_mode);
  }

  void acquire_device() {
    if (std::exchange(holds_device_, true)) return;
    enter(Phase::waiting);
    if (!channel_.await_order()) std::_Exit(EXIT_FAILURE);
    executor_.probe();  // a device that another candidate has killed must not fail this one
    launched_ = true;
  }

  void release_device() {
    if (std::exchange(holds_device_, false)) channel_.send(Report(report::Released{}));
  }

  [[nodiscard]] StoppingRule rule_for(std::size_t shape) const {
    auto plan = request_.plan;
    if (shape > 0) plan.cutoff_ms = 0;
    if (has_cold_cache(request_)) plan.warm_up_ms = 0;
    return StoppingRule(plan);
  }

  void reset(std::size_t shape) {
    acquire_device();
    if (request_.plan.is_checked) executor_.reset(shape);
    enter(Phase::running);
  }

  void beat() {
    if (Steady::now() - reported_ > std::chrono::duration<double>(heartbeat_s))
      enter(Phase::running);
  }

  Sample run(std::size_t shape) {
    beat();
    return executor_.run(shape);
  }

  void add_run(std::size_t shape, StoppingRule& rule) {
    const auto began = Steady::now();
    const auto sample = run(shape);
    const std::chrono::duration<double, std::milli> whole = Steady::now() - began;
    if (!rule.done())
      rule.add(sample, has_cold_cache(request_) ? whole.count() - sample.host_ms : 0);
  }

  // It ends with an ordinary run, for the check.
  double meter(std::size_t shape, double run_ms) {
    const auto repeat = [&](int count) {
      beat();
      executor_.repeat(shape, count);
    };
    const double joules = energy_of_run(counter_, repeat, run_ms);
    reset(shape);
    run(shape);
    return joules;
  }

  StoppingRule sample(std::size_t shape) {
    auto rule = rule_for(shape);
    reset(shape);
    for (add_run(shape, rule); !rule.done(); add_run(shape, rule)) {
      if (!request_.plan.check_each_run) continue;
      check(shape, false);
      reset(shape);
    }
    return rule;
  }

  void conclude(std::size_t shape, const StoppingRule& rule) {
    auto metrics = executor_.metrics(shape);
    if (request_.plan.is_metered)
      metrics[energy_metric] = meter(shape, median_ms(rule.settled_samples(), Clock::host));
    if (request_.plan.is_checked) {
      check(shape, request_.checked_shapes.empty() &&
                       (rule.cut_short() || shape + 1 == request_.shapes.size()));
    }
    if (const auto error = executor_.largest_error(shape))
      trial_.errors.push_back({request_.shapes[shape], *error});
    if (rule.cut_short()) trial_.status = Status::cut_short;
    trial_.measurements.push_back({.shape = request_.shapes[shape],
                                   .samples = rule.settled_samples(),
                                   .metrics = std::move(metrics)});
  }

  void measure_one_by_one() {
    for (std::size_t shape = 0; shape < request_.shapes.size() && trial_.status == Status::ok;
         ++shape)
      conclude(shape, sample(shape));
    if (trial_.status != Status::ok) return;
    for (std::size_t shape = 0; shape < request_.shapes.size(); ++shape) spot_check(shape);
  }

  // Times a brief shape again if one more run is much faster. Its runs may all have fallen into a
  // stall that another worker caused, or its only run may have been the first to touch its scratch
  // memory. Waiting for the device again costs less than holding it during the last check.
  void spot_check(std::size_t shape) {
    auto& samples = trial_.measurements[shape].samples;
    const double first_ms = median_ms(samples);
    if (first_ms >= request_.plan.spot_check_ms) return;
    acquire_device();
    enter(Phase::running);
    if (first_ms < stalled_ratio * median_ms(std::array{run(shape)})) return;
    auto rule = rule_for(shape);
    while (!rule.done()) add_run(shape, rule);
    if (median_ms(rule.settled_samples()) < first_ms) samples = rule.settled_samples();
  }

  void measure_in_turns() {
    const auto count = request_.shapes.size();
    std::vector rules(count, rule_for(count));
    // A long call is not repeated for the sake of the others' caches, nor does it feel its own.
    const auto is_long = [&](const StoppingRule& rule) {
      return rule.done() && rule.settled_samples().back().host_ms > request_.plan.time_ms;
    };
    if (request_.plan.cutoff_ms > 0) {
      const auto screen = sample(0);
      if (screen.cut_short()) return conclude(0, screen);
      if (is_long(screen)) rules.front() = screen;
    }
    for (std::size_t shape = 0; shape < count; ++shape) {
      if (!rules[shape].done()) reset(shape);
    }
    while (!std::ranges::all_of(rules, &StoppingRule::done)) {
      for (std::size_t shape = 0; shape < count; ++shape) {
        if (!is_long(rules[shape])) add_run(shape, rules[shape]);
      }
    }
    for (std::size_t shape = 0; shape < count; ++shape) conclude(shape, rules[shape]);
  }

  void check(std::size_t shape, bool is_last) {
    enter(Phase::checking);
    executor_.collect(shape);
    if (executor_.needs_verdict()) await_verdict(shapes_[shape]);
    if (is_last || (request_.plan.check_each_run && !is_cpu_)) release_device();
    executor_.check(shape);
    executor_.follow_up(shape, [&](const std::function<void()>& action) {
      const bool was_held = holds_device_;
      acquire_device();
      enter(Phase::checking);
      action();
      if (!was_held) release_device();
    });
  }

  void await_verdict(const Shape& shape) {
    channel_.send(Report(report::Collected{shape}));
    const auto answer = channel_.await_order();
    if (!answer) std::_Exit(EXIT_FAILURE);
    if (const auto& fault = std::get<order::Verdict>(*answer).fault; !fault.empty())
      throw CandidateFailure(Status::wrong_result, fault);
  }

  // On a CPU a kernel runs in the worker's own memory, so there a wrong one always taints it.
  report::Finished failed(const CandidateFailure& failure) {
    report::Finished finished{
        .trial = {.status = failure.status(), .cause = failure.what(), .log = failure.log()},
        .tainted =
            failure.status() == Status::wrong_result && (is_cpu_ || !executor_.forget_data())};
    if (finished.tainted) return finished;
    try {
      executor_.probe();
    } catch (const std::exception&) {
      // On a dead device every build fails, and that says nothing about the candidate.
      if (!launched_ && failure.status() == Status::build_failed) throw;
      finished.tainted = true;
    }
    return finished;
  }

  Channel& channel_;
  Executor& executor_;
  const Request& request_;
  bool is_cpu_;
  const std::function<double()>& counter_;
  std::vector<Shape> shapes_;  // the timed ones, and then the checked ones
  Trial trial_;
  Steady::time_point reported_;
  bool launched_ = false;
  bool holds_device_ = false;
};

class Server {
 public:
  Server(Channel& channel, const WorkerServices& services)
      : channel_(channel), services_(services) {}

  Report obey(const Order& order) {
    if (const auto* request = std::get_if<Request>(&order)) {
      if (request->plan.is_metered) open_meter();
      auto& opened = executor(request->problem);
      services_.set_cold_cache(has_cold_cache(*request));
      return Attempt(channel_, opened, *request, device_.is_cpu(), counter_).run();
    }
    if (const auto* open = std::get_if<order::Open>(&order)) {
      device_ = open->device;
      auto& opened = executor(open->problem);
      opened.probe();
      auto installation = opened.describe();
      try {
        if (Objective(open->problem).is_metered()) open_meter();
      } catch (const DeviceError& error) {
        installation.facts[no_meter_fact] = error.what();
      }
      return installation;
    }
    return services_.list_devices();
  }

  void after(const Order& order) {
    if (const auto* open = std::get_if<order::Open>(&order); open != nullptr && open->warms_up)
      executor_->warm_up();
  }

 private:
  void open_meter() {
    if (!counter_) counter_ = services_.energy_counter(device_);
  }

  Executor& executor(const Problem& problem) {
    if (!executor_ || problem != problem_) {
      executor_.reset();  // frees the device's memory first
      executor_ = services_.make_executor(device_, problem);
      problem_ = problem;
    }
    return *executor_;
  }

  Channel& channel_;
  const WorkerServices& services_;
  Device device_;
  std::function<double()> counter_;
  Problem problem_;
  std::unique_ptr<Executor> executor_;
};

}  // namespace

void serve(const WorkerServices& services) {
  fcntl(worker_socket_fd, F_SETFD, FD_CLOEXEC);  // a driver may start a linker
  unsetenv("LD_PRELOAD");
  Channel channel{Descriptor(worker_socket_fd)};
  Server server(channel, services);
  try {
    while (const auto order = channel.await_order()) {
      channel.send(server.obey(*order));
      server.after(*order);
    }
  } catch (const std::exception& error) {
    channel.send(Report(report::Fault{error.what()}));
  }
  std::_Exit(EXIT_SUCCESS);
}

}  // namespace tuner
