#include "tuner/job/search.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "tuner/core/log.hpp"
#include "tuner/measure/statistics.hpp"

namespace tuner {
namespace {

// No noise makes the best look this much slower, so one run is enough to know.
constexpr double plainly_slow = 1.5;
constexpr double guard_tolerance = 1.05;

// Following the drift takes about this share of the time.
constexpr double drift_share = 0.02;
constexpr double least_drift_interval_s = 1;

constexpr double listening_interval_s = 0.5;

double time_ms(const Trial& trial) { return median_ms(trial.measurements.front().samples); }

}  // namespace

Search::Search(JobContext bench, const Space& space, std::unique_ptr<Strategy> strategy,
               Request prototype, const Trial& baseline, Exclusion exclusion, bool retry_failed)
    : bench_(bench),
      space_(space),
      proposer_(std::move(strategy)),
      prototype_(std::move(prototype)),
      baseline_(baseline),
      exclusion_(std::move(exclusion)) {
  if (const auto point = space_.find(baseline_.configuration)) learn(*point, baseline_);
  resume(retry_failed);
  listen();
  complete_reading(baseline_);
  next_reading_s_ = bench_.runner.now() + least_drift_interval_s;
}

void Search::resume(bool retry_failed) {
  for (const auto& trial : bench_.record.earlier_trials()) {
    const auto point = space_.find(trial.configuration);
    if (!point || trial.configuration == baseline_.configuration) continue;
    met_.insert(*point);
    if (lacks_guards(trial) || deserves_more_time(trial, prototype_.limits)) continue;
    learn(*point, trial);
    if (retry_failed && is_failure(trial.status)) {
      again_.push_back(*point);
    } else {
      tally_.add_stored(trial);
    }
  }
}

void Search::listen() {
  next_listening_s_ = bench_.runner.now() + listening_interval_s;
  for (const auto& trial : bench_.record.shared_trials()) {
    const auto point = space_.find(trial.configuration);
    if (!point || met_.contains(*point) || lacks_guards(trial)) continue;
    learn(*point, trial);
    tally_.add_stored(trial);
  }
}

bool Search::lacks_guards(const Trial& trial) const {
  return trial.status == Status::ok && trial.measurements.size() < prototype_.shapes.size();
}

void Search::restrict_to(const Space& part, std::unique_ptr<Strategy> strategy) {
  restricted_.emplace(part, std::move(strategy));
  for (const auto& [point, observation] : observations_) tell_restricted(point, observation);
}

void Search::withdraw(const Point& point) {
  leaderboard_.remove(point);
  learn(point, {.status = Status::wrong_result, .build_s = baseline_.build_s});
}

StopReason Search::run(const SearchLimits& allowance) {
  auto& runner = bench_.runner;
  // Enough for the workers that come free together, and no more: each is a little out of date.
  const int look_ahead = 1 + runner.capacity() / 3;
  std::optional<StopReason> stop;
  for (double began = runner.now(); began < allowance.deadline_s(); began = runner.now()) {
    if (!stop) stop = reason_to_stop(allowance);
    if (began >= next_listening_s_) listen();
    read_drift(stop && candidates_.empty());
    if (stop && candidates_.empty() && retimings_.empty() && !reading_) {
      listen();
      return *stop;
    }

    bool starved = false;
    if (!stop) {
      (allowance.is_restricted ? restricted_->proposer : proposer_).look_ahead(look_ahead);
      if (runner.has_room() && submit_candidate(allowance.is_restricted)) continue;
      starved = runner.has_room();
    }
    if (const auto completion = runner.wait()) complete(*completion);
    if (starved) tally_.starved_s += runner.now() - began;
    bench_.observer.progress({tally_.evaluated, tally_.failed(), runner.now(), best_ms()});
  }
  runner.cancel();
  for (auto& [ticket, point] : std::exchange(candidates_, {})) again_.push_back(std::move(point));
  retimings_.clear();
  reading_.reset();
  return stop.value_or(StopReason::budget);
}

std::optional<StopReason> Search::reason_to_stop(const SearchLimits& allowance) const {
  const auto begun = tally_.evaluated + static_cast<int>(candidates_.size());
  if (allowance.evaluations && begun >= *allowance.evaluations) return StopReason::evaluations;
  const auto& proposer = allowance.is_restricted ? restricted_->proposer : proposer_;
  if (allowance.is_restricted || again_.empty()) {
    if (proposer.is_exhausted()) return StopReason::exhausted;
    if (allowance.may_stop_early && proposer.has_converged()) return StopReason::converged;
  }
  if (allowance.pause_s && bench_.runner.now() >= *allowance.pause_s && begun > 0)
    return StopReason::budget;
  // A trial that is cancelled is wasted, and costs a worker with all that it has built.
  const double trial_s = (tally_.build_s + tally_.device_s) / std::max(tally_.evaluated, 1);
  if (bench_.runner.now() + trial_s >= allowance.deadline_s()) return StopReason::budget;
  return std::nullopt;
}

std::optional<double> Search::best_ms() const {
  std::optional<double> best;
  if (!is_failure(baseline_.status)) best = time_ms(baseline_);
  if (leaderboard_.ranking().empty()) return best;
  const double leader_ms = leaderboard_.ranking().front().time_ms;
  return std::min(leader_ms, best.value_or(leader_ms));
}

double Search::recent_gain() const {
  if (best_so_far_ms_.empty()) return 0;
  const double then_ms = best_so_far_ms_[(best_so_far_ms_.size() - 1) / 2];
  return std::max(0.0, std::log(then_ms / best_so_far_ms_.back()));
}

// 1 if there is none to speak of.
double Search::loss_at_guards(const Trial& trial) const {
  double loss = 1;
  const auto shapes = std::min(trial.measurements.size(), baseline_.measurements.size());
  for (std::size_t i = 1; i < shapes; ++i) {
    const double allowed_ms =
        guard_tolerance * leaderboard_.slowdown() * median_ms(baseline_.measurements[i].samples);
    loss = std::max(loss, median_ms(trial.measurements[i].samples) / allowed_ms);
  }
  return loss;
}

Request Search::request_for(const Configuration& configuration) const {
  Request request = prototype_;
  request.configuration = configuration;
  request.checked_shapes.clear();  // once is enough
  return request;
}

// Each strategy may have had a candidate ready that the other has had tried since.
std::optional<Point> Search::next_point(bool is_restricted) {
  std::optional<Point> point;
  if (is_restricted) {
    if (const auto taken = restricted_->proposer.take())
      point = space_.find(restricted_->space.configuration(*taken));
  } else if (again_.empty()) {
    point = proposer_.take();
  } else {
    point = std::move(again_.front());
    again_.pop_front();
    return point;
  }
  const auto is_known = [&](const auto& observed) { return observed.first == point; };
  return restricted_ && std::ranges::any_of(observations_, is_known) ? std::nullopt : point;
}

bool Search::submit_candidate(bool is_restricted) {
  auto point = next_point(is_restricted);
  if (!point) return false;
  auto request = request_for(space_.configuration(*point));
  request.checked_shapes = prototype_.checked_shapes;
  request.plan.cutoff_ms = plainly_slow * leaderboard_.slowdown() *
                           (is_restricted ? restricted_->best_ms : best_ms()).value_or(0);
  auto note = [&record = bench_.record, set = request.configuration] { record.note_launch(set); };
  candidates_[bench_.runner.submit(std::move(request), std::move(note))] = std::move(*point);
  return true;
}

void Search::read_drift(bool at_once) {
  const bool is_due =
      at_once || leaderboard_.wants_confirmation() || bench_.runner.now() >= next_reading_s_;
  if (!is_due || reading_ || is_failure(baseline_.status) || !leaderboard_.has_unread_entries())
    return;
  reading_ = bench_.runner.submit(request_for(baseline_.configuration), {});
}

void Search::complete_reading(const Trial& trial) {
  reading_.reset();
  next_reading_s_ =
      bench_.runner.now() + std::max(least_drift_interval_s, trial.device_s / drift_share);
  if (is_failure(trial.status)) {
    baseline_ = trial;  // no yardstick any more; the final will judge it
    return;
  }
  for (auto& point : leaderboard_.read_drift(time_ms(trial))) {
    auto request = request_for(space_.configuration(point));
    if (!bench_.runner.has_built(request)) continue;
    retimings_[bench_.runner.submit(std::move(request), {})] = std::move(point);
  }
}

void Search::complete(const Completion& completion) {
  const auto& trial = completion.trial;
  if (completion.ticket == reading_) {
    if (is_failure(trial.status))
      bench_.record.add_trial(Purpose::baseline, trial, bench_.runner.now());
    complete_reading(trial);
  } else if (const auto retimed = retimings_.extract(completion.ticket)) {
    bench_.record.add_trial(Purpose::final, trial, bench_.runner.now());
    if (is_failure(trial.status)) {
      leaderboard_.remove(retimed.mapped());
    } else {
      leaderboard_.enter(retimed.mapped(), trial);
    }
  } else {
    bench_.record.add_trial(Purpose::search, trial, bench_.runner.now());
    tally_.add_new(trial);
    learn(candidates_.extract(completion.ticket).mapped(), trial);
    if (const auto best = best_ms()) best_so_far_ms_.push_back(*best);
  }
}

bool Search::is_barred(const Configuration& configuration) {
  const auto reason = exclusion_(configuration);
  if (!reason.empty() && noted_exclusions_.insert(reason).second)
    log::info("{}", to_text(configuration) + " and sets like it cannot win: " + reason);
  return !reason.empty();
}

// To the strategy a barred set has failed, so that its speed does not draw the search.
void Search::learn(const Point& point, const Trial& trial) {
  met_.insert(point);
  // Compiles run side by side, but the device serves one worker while all others may wait.
  Observation observation{.cost = trial.build_s / bench_.runner.capacity() + trial.device_s};
  if (!is_failure(trial.status) && !is_barred(trial.configuration)) {
    const double loss = loss_at_guards(trial);
    observation.time = loss * leaderboard_.enter(point, trial);
    if (loss > 1) leaderboard_.remove(point);
  }
  proposer_.tell(point, observation);
  observations_.emplace_back(point, observation);
  if (restricted_) tell_restricted(point, observation);
}

void Search::tell_restricted(const Point& point, const Observation& observation) {
  const auto within = restricted_->space.find(space_.configuration(point));
  if (!within) return;
  restricted_->proposer.tell(*within, observation);
  if (const auto time = observation.time)
    restricted_->best_ms = std::min(*time, restricted_->best_ms.value_or(*time));
}

}  // namespace tuner
