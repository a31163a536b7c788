#include "tuner/search.hpp"

#include <algorithm>
#include <set>

#include "tuner/measure/statistics.hpp"

namespace tuner {
namespace {

// No noise makes the best look this much slower, so one run is enough to know.
constexpr double plainly_slow = 1.5;

// Following the drift takes no more than this share of the time.
constexpr double drift_share = 0.02;
constexpr double least_drift_interval_s = 1;

double next_reading_s(double now_s, const Trial& reading) {
  return now_s + std::max(least_drift_interval_s, reading.device_s / drift_share);
}

const std::vector<Sample>& samples_of(const Trial& trial) {
  return trial.measurements.front().samples;
}

}  // namespace

Search::Search(Workbench bench, const Space& space, std::unique_ptr<Strategy> strategy,
               Request prototype, const Trial& baseline, bool retry_failed)
    : bench_(bench),
      space_(space),
      proposer_(std::move(strategy)),
      prototype_(std::move(prototype)),
      baseline_(baseline.configuration) {
  if (!is_failure(baseline.status)) {
    best_ms_ = median_ms(samples_of(baseline));
    drift_.emplace(*best_ms_);
    next_drift_reading_s_ = bench_.runner.now() + least_drift_interval_s;
  }
  if (const auto point = space_.find(baseline_)) learn(*point, baseline);
  resume(retry_failed);
}

void Search::resume(bool retry_failed) {
  for (const auto& trial : bench_.record.earlier_trials()) {
    const auto point = space_.find(trial.configuration);
    if (!point || trial.configuration == baseline_) continue;
    learn(*point, trial);
    if (retry_failed && is_failure(trial.status)) {
      again_.push_back(*point);
    } else {
      ++tally_.reused;
    }
  }
}

StopReason Search::run(const Allowance& allowance) {
  auto& runner = bench_.runner;
  // Enough for the workers that come free together, and no more: each is a little out of date.
  const int look_ahead = 1 + runner.capacity() / 4;
  std::optional<StopReason> stop;
  for (;;) {
    const double began = runner.now();
    if (!stop) stop = reason_to_stop(allowance);
    if (stop && in_flight_.empty() && !drift_ticket_) return *stop;
    if (began >= allowance.deadline_s()) break;

    bool starved = false;
    if (!stop) {
      read_drift_when_due();
      proposer_.look_ahead(look_ahead);
      if (runner.has_room() && submit_candidate()) continue;
      starved = runner.has_room();
    }
    if (const auto completion = runner.wait()) complete(*completion);
    if (starved) tally_.starved_s += runner.now() - began;
    bench_.observer.progress({tally_.evaluated, tally_.failed(), runner.now(), best_ms_});
  }
  runner.cancel();
  for (auto& [ticket, point] : std::exchange(in_flight_, {})) again_.push_back(std::move(point));
  drift_ticket_.reset();
  return StopReason::budget;
}

std::optional<StopReason> Search::reason_to_stop(const Allowance& allowance) const {
  const auto begun = tally_.evaluated + static_cast<int>(in_flight_.size());
  if (allowance.evaluations && begun >= *allowance.evaluations) return StopReason::evaluations;
  if (again_.empty() && proposer_.is_exhausted()) return StopReason::exhausted;
  if (again_.empty() && allowance.may_stop_early && proposer_.has_converged()) {
    return StopReason::converged;
  }
  // A trial that is cancelled is wasted, and costs a worker with all that it has built.
  const double trial_s = (tally_.build_s + tally_.device_s) / std::max(tally_.evaluated, 1);
  if (bench_.runner.now() + trial_s >= allowance.deadline_s()) return StopReason::budget;
  return std::nullopt;
}

bool Search::submit_candidate() {
  std::optional<Point> point;
  if (again_.empty()) {
    point = proposer_.take();
  } else {
    point = std::move(again_.front());
    again_.pop_front();
  }
  if (!point) return false;

  Request request = prototype_;
  request.configuration = space_.configuration(*point);
  if (best_ms_) {
    const double slowdown = drift_ ? drift_->at_start(drift_->epoch()) : 1;
    request.plan.cutoff_ms = plainly_slow * slowdown * *best_ms_;
  }
  auto note = [&record = bench_.record, set = request.configuration] { record.note_launch(set); };
  in_flight_[bench_.runner.submit(std::move(request), std::move(note))] = std::move(*point);
  return true;
}

void Search::read_drift_when_due() {
  if (!drift_ || drift_ticket_ || bench_.runner.now() < next_drift_reading_s_) return;
  Request request = prototype_;
  request.configuration = baseline_;
  // Not worth a compile; a reading that is lost with its worker leaves the drift as it was.
  if (bench_.runner.has_built(request) || bench_.runner.capacity() > 2) {
    drift_ticket_ = bench_.runner.submit(std::move(request), {});
  }
}

void Search::complete(const Completion& completion) {
  const auto& trial = completion.trial;
  if (completion.ticket == drift_ticket_) {
    drift_ticket_.reset();
    next_drift_reading_s_ = next_reading_s(bench_.runner.now(), trial);
    if (drift_ && !is_failure(trial.status)) drift_->add_reading(median_ms(samples_of(trial)));
    return;
  }
  bench_.record.add_trial(Purpose::search, trial, bench_.runner.now());
  ++tally_.evaluated;
  ++tally_.statuses[trial.status];
  tally_.first_causes.emplace(trial.status, trial.cause);
  tally_.build_s += trial.build_s;
  tally_.device_s += trial.device_s;
  learn(in_flight_.extract(completion.ticket).mapped(), trial);
}

void Search::learn(const Point& point, const Trial& trial) {
  // Compiles run side by side, but the device serves one worker while all others may wait.
  Observation observation{.cost = trial.build_s / bench_.runner.capacity() + trial.device_s};
  if (!is_failure(trial.status)) {
    const Contender contender{.point = point,
                              .time_ms = median_ms(samples_of(trial)),
                              .call_ms = median_ms(samples_of(trial), Clock::host),
                              .build_s = trial.build_s,
                              .epoch = drift_ ? drift_->epoch() : 0};
    contenders_.push_back(contender);
    const double time_ms = contender.time_ms / (drift_ ? drift_->at_start(contender.epoch) : 1);
    if (!best_ms_ || time_ms <= *best_ms_) {
      best_ms_ = time_ms;
      best_ = contender;
    }
    observation.time = time_ms;
  }
  proposer_.tell(point, observation);
}

// Takes turns between the orders that the two bounds on the drift give.
std::vector<Contender> Search::ranking() const {
  const auto ordered = [&](double (Drift::*slowdown)(std::size_t) const) {
    auto order = contenders_;
    std::ranges::stable_sort(order, {}, [&](const Contender& contender) {
      return contender.time_ms / (drift_ ? (*drift_.*slowdown)(contender.epoch) : 1);
    });
    return order;
  };
  const auto early = ordered(&Drift::at_start);
  const auto late = ordered(&Drift::at_end);
  std::vector<Contender> ranking;
  PointSet placed;
  for (std::size_t i = 0; i < early.size(); ++i) {
    for (const auto& contender : {early[i], late[i]}) {
      if (placed.insert(contender.point).second) ranking.push_back(contender);
    }
  }
  return ranking;
}

}  // namespace tuner
