#include "tuner/process/worker.hpp"

#include <fmt/core.h>

#include <limits>

#include "tuner/core/clock.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner {
namespace {

constexpr std::size_t longest_log = 1 << 20;  // a kernel can print without end

// For what is our own or the driver's work: it only has to catch a hang.
constexpr double set_up_limit_s = 120;
constexpr double least_check_limit_s = 20;

constexpr double memory_check_interval_s = 0.1;
constexpr std::size_t most_programs = 500;

std::string program_key(const Request& request) {
  return fmt::format("{}|{}|{}|{}", to_text(request.problem), to_text(request.configuration),
                     request.build_mode, request.program);
}

struct PhaseLimit {
  double seconds;
  const char* activity;
};

PhaseLimit limit_of(Phase phase, const Limits& limits) {
  switch (phase) {
    case Phase::starting:
      return {set_up_limit_s, "opening the device"};
    case Phase::preparing:
      return {set_up_limit_s, "preparing the data"};
    case Phase::building:
      return {limits.build_s, "compiling"};
    case Phase::running:
      return {limits.run_s + heartbeat_s, "a run"};
    case Phase::checking:
      return {std::max(least_check_limit_s, limits.run_s), "checking the output"};
    default:
      return {std::numeric_limits<double>::infinity(), "waiting"};
  }
}

}  // namespace

Worker::Worker(const WorkerCommand& command, const order::Open& open, std::int64_t memory_limit)
    : process_(std::make_unique<WorkerProcess>(command)), memory_limit_(memory_limit) {
  this->open(open);
}

void Worker::open(const order::Open& open) {
  problem_ = open.problem;
  built_.clear();
  enter(Phase::starting);
  process_->channel().send(Order(open));
}

bool Worker::has_built(const Request& request) const {
  return built_.contains(program_key(request));
}

bool Worker::is_worth_awaiting(const Request& request, double waited_s) const {
  constexpr double patience_with_compile_s = 1;
  constexpr double least_patience_s = 0.15;
  const auto built = built_.find(program_key(request));
  if (built == built_.end()) return false;
  if (phase_ == Phase::building) return phase_s_ < patience_with_compile_s;
  const double host_s = check_s_ + (phase_ == Phase::preparing ? phase_s_ : 0);
  return phase_ == Phase::idle ||
         std::max(host_s, waited_s) < std::max(least_patience_s, built->second);
}

bool Worker::is_worn_out() const {
  constexpr double room_for_a_compile = 0.75;
  return built_.size() >= most_programs ||
         static_cast<double>(process_->resident_bytes()) >
             room_for_a_compile * static_cast<double>(memory_limit_);
}

void Worker::enter(Phase phase) {
  phase_ = phase;
  phase_s_ = 0;
}

void Worker::start(const Request& request) {
  request_ = request;
  build_s_ = device_s_ = check_s_ = 0;
  disturbed_ = false;
  process_->take_output();
  enter(Phase::preparing);
  process_->channel().send(Order(request));
}

void Worker::grant_device() {
  holds_device_ = true;
  enter(Phase::preparing);
  process_->channel().send(Order(order::Proceed{}));
}

std::optional<WorkerEvent> Worker::advance(double elapsed_s) {
  if (process_->suspended()) elapsed_s = 0;
  phase_s_ += elapsed_s;
  if (phase_ == Phase::building) build_s_ += elapsed_s;
  if (phase_ == Phase::checking) check_s_ += elapsed_s;
  if (holds_device_) device_s_ += elapsed_s;

  while (auto report = process_->channel().next_report()) {
    if (auto event = handle(std::move(*report))) return event;
  }
  if (process_->channel().closed()) {
    const auto ending = process_->ending();
    disturbed_ = disturbed_ || ending.from_outside;
    return lose(Status::crashed, ending.cause);
  }
  return enforce_limits(elapsed_s);
}

std::optional<WorkerEvent> Worker::handle(Report report) {
  if (const auto* entered = std::get_if<report::Entered>(&report)) {
    enter(entered->phase);
  } else if (std::holds_alternative<report::Released>(report)) {
    holds_device_ = false;
  } else if (const auto* collected = std::get_if<report::Collected>(&report)) {
    const double began_s = uptime_s();
    process_->channel().send(Order(order::Verdict{request_.problem.judge(collected->shape)}));
    phase_s_ = began_s - uptime_s();  // the judge's time counts against no limit
  } else if (auto* finished = std::get_if<report::Finished>(&report)) {
    return finish(std::move(*finished));
  } else if (auto* installation = std::get_if<Installation>(&report)) {
    enter(Phase::idle);
    return std::move(*installation);
  } else if (auto* fault = std::get_if<report::Fault>(&report)) {
    return std::move(*fault);
  }
  return std::nullopt;
}

std::optional<WorkerEvent> Worker::enforce_limits(double elapsed_s) {
  if (const auto limit = limit_of(phase_, request_.limits); phase_s_ > limit.seconds) {
    disturbed_ = disturbed_ || process_->stopped_from_outside();
    return lose(Status::timed_out,
                fmt::format("{} took more than {:.1f} s", limit.activity, limit.seconds));
  }
  since_memory_check_s_ += elapsed_s;
  if (phase_ == Phase::building && since_memory_check_s_ > memory_check_interval_s) {
    since_memory_check_s_ = 0;
    if (process_->resident_bytes() > memory_limit_) {
      disturbed_ = disturbed_ || !built_.empty();  // earlier programs take their share
      const auto limit = format_bytes(static_cast<double>(memory_limit_));
      return lose(Status::build_failed,
                  fmt::format("compiling took more than {} of memory", limit));
    }
  }
  return std::nullopt;
}

WorkerEvent Worker::lose(Status status, const std::string& cause) {
  // On a CPU device a candidate's code has run, in the worker's memory, once it is built.
  const bool is_involved =
      phase_ != Phase::starting && phase_ != Phase::idle &&
      (phase_ != Phase::preparing || (holds_device_ && status == Status::crashed));
  if (is_involved) return finish({.trial = {.status = status, .cause = cause}, .tainted = true});
  const auto output = process_->take_output().gist;
  return report::Fault{output.empty() ? cause : cause + ": " + output};
}

WorkerEvent Worker::finish(report::Finished finished) {
  auto& trial = finished.trial;
  trial.configuration = request_.configuration;
  trial.build_s = build_s_;
  trial.device_s = device_s_;
  trial.check_s = check_s_;
  const auto [gist, output] = process_->take_output();
  if ((trial.status == Status::build_failed || trial.status == Status::crashed) && !gist.empty())
    trial.cause += ": " + gist;
  if (is_failure(trial.status))
    trial.log = trimmed(trial.log + "\n" + output).substr(0, longest_log);
  log::debug("{} after {:.2f} s of building and {:.2f} s on the device [{} {}]: {} {}",
             to_text(trial.status), build_s_, device_s_, request_.program, request_.build_mode,
             to_text(trial.configuration), trial.cause);
  if (!is_failure(trial.status)) built_.emplace(program_key(request_), build_s_);
  holds_device_ = false;
  enter(Phase::idle);
  return finished;
}

}  // namespace tuner
