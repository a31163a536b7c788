// One worker on a device that exists only as a function, with a clock that costs no real time.
#pragma once

#include <deque>
#include <set>

#include "tuner/job/runner.hpp"

namespace tests {

struct SimulatedRun {
  const tuner::Request& request;
  const tuner::Shape& shape;
  double now_s;
  double busy_ms;  // since the device last idled through a compile
};

class SimulatedRunner final : public tuner::Runner {
 public:
  // May throw CandidateFailure.
  std::function<tuner::Sample(const SimulatedRun&)> device;
  double build_s = 0.2;

  void restart_clock() { now_s_ = 0; }
  void pass(double seconds) { now_s_ += seconds; }

  [[nodiscard]] double now() const override { return now_s_; }
  [[nodiscard]] int capacity() const override { return 1; }
  [[nodiscard]] bool has_room() const override { return queue_.empty(); }
  [[nodiscard]] bool has_built(const tuner::Request& request) const override {
    return built_.contains({request.configuration, request.build_mode});
  }
  void cancel() override { queue_.clear(); }

  tuner::Ticket submit(tuner::Request request, std::function<void()> before_launch) override {
    if (before_launch) before_launch();
    queue_.emplace_back(++tickets_, std::move(request));
    return tickets_;
  }

  std::optional<tuner::Completion> wait() override {
    if (queue_.empty()) return std::nullopt;
    const auto [ticket, request] = queue_.front();
    queue_.pop_front();
    tuner::Trial trial{.configuration = request.configuration};
    if (built_.insert({request.configuration, request.build_mode}).second) {
      now_s_ += trial.build_s = build_s;
      busy_ms_ = 0;
    }
    try {
      for (const auto& shape : request.shapes) {
        if (trial.status == tuner::Status::ok) measure(request, shape, trial);
      }
    } catch (const tuner::CandidateFailure& failure) {
      trial = {request.configuration, failure.status(), failure.what(), trial.build_s};
    }
    return tuner::Completion{ticket, trial};
  }

 private:
  void measure(const tuner::Request& request, const tuner::Shape& shape, tuner::Trial& trial) {
    auto plan = request.plan;
    if (!trial.measurements.empty()) plan.cutoff_ms = 0;
    tuner::StoppingRule rule(plan);
    while (!rule.done()) {
      const auto sample = device({request, shape, now_s_, busy_ms_});
      rule.add(sample);
      busy_ms_ += sample.host_ms;
      now_s_ += sample.host_ms / 1000;
      trial.device_s += sample.host_ms / 1000;
    }
    if (rule.cut_short()) trial.status = tuner::Status::cut_short;
    trial.measurements.push_back({shape, rule.settled_samples()});
  }

  std::deque<std::pair<tuner::Ticket, tuner::Request>> queue_;
  std::set<std::pair<tuner::Configuration, std::string>> built_;
  tuner::Ticket tickets_ = 0;
  double now_s_ = 0;
  double busy_ms_ = 0;
};

}  // namespace tests
