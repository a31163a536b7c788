#include "tuner/worker/serve.hpp"

#include <fcntl.h>

#include <chrono>
#include <cstdlib>

#include "tuner/worker/protocol.hpp"

namespace tuner {
namespace {

using Steady = std::chrono::steady_clock;

// Carries out one request, telling the parent of every phase.
class Attempt {
 public:
  Attempt(Channel& channel, Workload& workload, const Request& request)
      : channel_(channel), workload_(workload), request_(request) {}

  report::Finished run() && {
    try {
      workload_.prepare(request_.configuration, request_.shapes);
      enter(Phase::building);
      workload_.build(request_.fidelity);
      acquire_device();
      for (std::size_t shape = 0; shape < request_.shapes.size() && trial_.status == Status::ok;
           ++shape)
        measure(shape);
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

  void acquire_device() {
    enter(Phase::waiting);
    if (!channel_.await_order()) std::_Exit(EXIT_FAILURE);
    workload_.probe();  // a device that another candidate has killed must not fail this one
    launched_ = true;
  }

  void measure(std::size_t shape) {
    auto plan = request_.plan;
    if (shape > 0) plan.cutoff_ms = 0;
    StoppingRule rule(plan);
    for (bool fresh = true; !rule.done(); fresh = request_.plan.check_each_run) {
      if (fresh) {
        workload_.reset(shape);
        enter(Phase::running);
      } else if (Steady::now() - reported_ > std::chrono::duration<double>(heartbeat_s)) {
        enter(Phase::running);
      }
      rule.add(workload_.run(shape));
      if (rule.done() || request_.plan.check_each_run) {
        check(shape, rule.done() && (rule.cut_short() || shape + 1 == request_.shapes.size()));
      }
    }
    if (rule.cut_short()) trial_.status = Status::cut_short;
    trial_.measurements.push_back({.shape = request_.shapes[shape],
                                   .samples = rule.settled_samples(),
                                   .scratch_bytes = workload_.scratch_bytes(shape)});
  }

  void check(std::size_t shape, bool is_last) {
    enter(Phase::checking);
    workload_.collect(shape);
    if (is_last) channel_.send(Report(report::Released{}));
    workload_.check(shape);
  }

  report::Finished failed(const CandidateFailure& failure) {
    report::Finished finished{.trial = {.status = failure.status(), .cause = failure.what()},
                              .tainted = failure.status() == Status::wrong_result};
    if (finished.tainted) return finished;
    try {
      workload_.probe();
    } catch (const std::exception&) {
      // On a dead device every build fails, and that says nothing about the candidate.
      if (!launched_ && failure.status() == Status::build_failed) throw;
      finished.tainted = true;
    }
    return finished;
  }

  Channel& channel_;
  Workload& workload_;
  const Request& request_;
  Trial trial_;
  Steady::time_point reported_;
  bool launched_ = false;
};

class Server {
 public:
  Server(Channel& channel, const WorkerServices& services)
      : channel_(channel), services_(services) {}

  Report obey(const Order& order) {
    if (const auto* request = std::get_if<Request>(&order)) {
      return Attempt(channel_, workload(request->problem), *request).run();
    }
    if (const auto* open = std::get_if<order::Open>(&order)) {
      device_ = open->device;
      auto& opened = workload(open->problem);
      opened.probe();
      return opened.describe();
    }
    return services_.list_devices();
  }

 private:
  Workload& workload(const Problem& problem) {
    if (!workload_ || problem != problem_) {
      workload_.reset();  // frees the device's memory first
      workload_ = services_.make_workload(device_, problem);
      problem_ = problem;
    }
    return *workload_;
  }

  Channel& channel_;
  const WorkerServices& services_;
  int device_ = 0;
  Problem problem_;
  std::unique_ptr<Workload> workload_;
};

}  // namespace

void serve(const WorkerServices& services) {
  fcntl(worker_socket_fd, F_SETFD, FD_CLOEXEC);  // a driver may start a linker
  unsetenv("LD_PRELOAD");
  Channel channel{Descriptor(worker_socket_fd)};
  Server server(channel, services);
  try {
    while (const auto order = channel.await_order()) channel.send(server.obey(*order));
  } catch (const std::exception& error) {
    channel.send(Report(report::Fault{error.what()}));
  }
  std::_Exit(EXIT_SUCCESS);
}

}  // namespace tuner
