#include "tuner/job/search.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "tuner/core/log.hpp"

namespace tuner {
namespace {

// Following the drift takes about this share of the time.
constexpr double drift_share = 0.02;
constexpr double least_drift_interval_s = 1;

// A strategy may take this long to propose, and in that time at most this share of the workers come
// free.
constexpr double proposing_s = 0.15;
constexpr double most_freed_together = 1.0 / 3;

constexpr double listening_interval_s = 0.5;
constexpr double grace_share = 0.05;  // of the budget

// The strategies that follow the leaders begin after this many trials, and anew whenever the number
// has doubled.
constexpr int first_follow_up = 4;
constexpr std::size_t leaders_followed = 2;

// Fewer say little about what a space holds.
constexpr int least_trials = 24;

// Of the search, beside 1 for the parts' own strategies.
constexpr double weight_of_table = 0.4;

// Of a job with several parts, no one may take more of the budget for its verification.
constexpr double most_verification_share = 0.3;

}  // namespace

Search::Search(JobContext context, const Job& job, const Trial& baseline)
    : context_(context),
      job_(job),
      baseline_(baseline),
      limits_(limits_after(baseline, job.budget_s, job.baseline_builds)),
      leaderboard_(job, baseline),
      requests_(job, leaderboard_, limits_),
      parts_(job.parts.size()),
      next_follow_up_(std::max(first_follow_up, context.runner.capacity())) {
  for (std::size_t i = 0; i < job_.parts.size(); ++i)
    add_focus({i, job_.parts[i].aim}, *job_.parts[i].space, job_.parts[i].weight);
  for (std::size_t i = 0; i < job_.parts.size(); ++i) resume(i);
  listen();
  next_reading_s_ = context_.runner.now() + least_drift_interval_s;
}

TrialStore& Search::store_of(std::size_t part) const {
  auto* const own = job_.parts[part].store;
  return own != nullptr ? *own : context_.store;
}

// None if the trial is not of this part, or lacks shapes that its trials have today.
std::optional<Point> Search::point_of(std::size_t part, const Trial& trial) const {
  const auto& of = job_.parts[part];
  const auto values = values_in(trial.configuration, of);
  if (job_.set_of(of, values) != trial.configuration) return std::nullopt;
  const auto is_timed = [&](std::size_t i) {
    return std::ranges::count(trial.measurements, job_.domain.shapes[i].shape,
                              &Measurement::shape) > 0;
  };
  const auto wanted = job_.served(trial.configuration, of.sample);
  if (!is_failure(trial.status) &&
      !(trial.status == Status::ok ? std::ranges::all_of(wanted, is_timed)
                                   : std::ranges::any_of(wanted, is_timed)))
    return std::nullopt;
  return of.space->find(values);
}

void Search::resume(std::size_t part) {
  if (const auto point = point_of(part, baseline_)) learn({part, *point}, baseline_);
  auto trials = store_of(part).earlier_trials();
  // What was cut short is estimated from the others.
  if (job_.domain.size() > 1)
    std::ranges::stable_partition(trials, [](const Trial& it) { return it.status == Status::ok; });
  for (const auto& trial : trials) {
    const auto point = point_of(part, trial);
    if (!point || trial.configuration == baseline_.configuration ||
        deserves_more_time(trial, limits_))
      continue;
    learn({part, *point}, trial);
    if (job_.retry_failed && is_failure(trial.status)) {
      again_.emplace_back(part, *point);
    } else {
      tally_.add_stored(trial);
      parts_[part].tally.add_stored(trial);
    }
  }
}

void Search::listen() {
  next_listening_s_ = context_.runner.now() + listening_interval_s;
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    for (const auto& trial : store_of(part).shared_trials()) {
      const auto point = point_of(part, trial);
      if (!point || parts_[part].met.contains(*point)) continue;
      learn({part, *point}, trial);
      tally_.add_stored(trial);
      parts_[part].tally.add_stored(trial);
    }
  }
}

Search::Focus& Search::add_focus(Aim aim, const Space& space, double weight,
                                 std::vector<Point> starts) {
  const auto part = aim.part;
  const double spent = focuses_.empty() ? 0 : focuses_.front().spent;
  auto& focus = focuses_.emplace_back(
      std::move(aim), space, job_.parts[part].make_strategy(space, std::move(starts)), weight);
  focus.spent = spent;
  for (const auto& outcome : parts_[part].outcomes) tell(focus, outcome);
  return focus;
}

void Search::follow_leaders() {
  next_follow_up_ = 2 * (tally_.evaluated + tally_.reused);
  while (focuses_.size() > parts_.size()) focuses_.pop_back();
  double weights = 0;
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    const auto& part = job_.parts[i];
    weights += part.weight;
    if (!part.restriction) continue;
    const auto& [allows, space, shapes, weight] = *part.restriction;
    std::vector<Point> starts;
    for (const auto* leader : leaderboard_.shortlist({i, part.aim})) {
      if (starts.size() == leaders_followed) break;
      if (auto near = space->nearest(part.space->configuration(leader->point)))
        starts.push_back(std::move(*near));
    }
    add_focus({i, shapes.empty() ? part.aim : shapes, 1, allows}, *space, weight * part.weight,
              std::move(starts));
  }
  if (job_.most_sets < 2) return;
  const auto picks = leaderboard_.picks(job_.most_sets);
  for (const auto& [leader, shapes] : picks) {
    add_focus({leader->part, shapes, 0}, *job_.parts[leader->part].space,
              weight_of_table * weights / static_cast<double>(picks.size()));
  }
}

void Search::withdraw(const Contender& contender) {
  const Candidate candidate{contender.part, contender.point};
  leaderboard_.remove(candidate.first, candidate.second);
  std::erase_if(parts_[candidate.first].outcomes,
                [&](const Outcome& outcome) { return outcome.point == candidate.second; });
  learn(candidate, {.status = Status::wrong_result, .build_s = baseline_.build_s});
  find_leaders();
}

StopReason Search::run(const SearchLimits& limits) {
  auto& runner = context_.runner;
  std::optional<StopReason> stop;
  // Cancelling a trial costs its worker, which may hold the baseline's programs.
  const double grace_s = job_.baseline_builds > 1
                             ? std::min(baseline_.build_s, grace_share * job_.budget_s.value_or(0))
                             : 0;
  for (double began = runner.now(); began < limits.deadline_s() + (stop ? grace_s : 0) || !stop;
       began = runner.now()) {
    if (!stop) stop = reason_to_stop(limits);
    if (began >= next_listening_s_) listen();
    if (began < limits.deadline_s())
      read_drift(stop && candidates_.empty() && job_.domain.size() == 1);
    if (stop && candidates_.empty() && retimings_.empty() && !reading_) {
      listen();
      return *stop;
    }

    if (!stop && submit_candidate()) continue;
    const bool starved = !stop && runner.has_room();
    if (const auto completion = runner.wait()) complete(*completion);
    if (starved) tally_.starved_s += runner.now() - began;
    context_.observer.progress({tally_.evaluated, tally_.failed(), runner.now(), best_ms()});
  }
  runner.cancel();
  for (auto& [ticket, candidate] : std::exchange(candidates_, {})) {
    --parts_[candidate.first].begun;
    again_.push_back(std::move(candidate));
  }
  retimings_.clear();
  reading_.reset();
  return stop.value_or(StopReason::budget);
}

std::optional<StopReason> Search::reason_to_close(const Focus& focus) const {
  const auto most = job_.parts[focus.aim.part].evaluations;
  if (most && parts_[focus.aim.part].begun >= *most) return StopReason::evaluations;
  if (std::ranges::count(again_, focus.aim.part, &Candidate::first) > 0) return std::nullopt;
  if (focus.proposer.is_exhausted()) return StopReason::exhausted;
  if (job_.may_stop_early && focus.proposer.has_converged()) return StopReason::converged;
  return std::nullopt;
}

std::optional<StopReason> Search::reason_to_stop(const SearchLimits& limits) const {
  const auto begun = tally_.evaluated + static_cast<int>(candidates_.size());
  if (job_.evaluations && begun >= *job_.evaluations) return StopReason::evaluations;
  std::multiset<std::optional<StopReason>> reasons;
  for (auto own = focuses_.begin(); reasons.size() < parts_.size(); ++own)
    reasons.insert(reason_to_close(*own));
  if (!reasons.contains(std::nullopt)) {
    for (const auto reason : {StopReason::evaluations, StopReason::converged}) {
      if (reasons.contains(reason)) return reason;
    }
    return StopReason::exhausted;
  }
  const double now_s = context_.runner.now();
  if (limits.pause_s && now_s >= *limits.pause_s && begun > 0) return StopReason::budget;
  // A trial that is cancelled is wasted, and costs a worker with all that it has built.
  const double trial_s = (tally_.build_s + tally_.device_s) / std::max(tally_.evaluated, 1);
  if (now_s + trial_s >= limits.deadline_s()) return StopReason::budget;
  return std::nullopt;
}

// At the first shape, of the first part's leader or of the baseline.
std::optional<double> Search::best_ms() const {
  double best = leaderboard_.baseline().ms.front();
  if (!focuses_.empty() && focuses_.front().leader)
    best = std::min(best, focuses_.front().leader->ms.front());
  return std::isfinite(best) ? std::optional(best) : std::nullopt;
}

double Search::recent_gain() const {
  if (best_so_far_ms_.empty()) return 0;
  const double then_ms = best_so_far_ms_[(best_so_far_ms_.size() - 1) / 2];
  return std::max(0.0, std::log(then_ms / best_so_far_ms_.back()));
}

bool Search::is_shallow() const {
  return std::ranges::any_of(focuses_, [&](const Focus& focus) {
    const auto& tally = parts_[focus.aim.part].tally;
    return tally.evaluated + tally.reused < least_trials && !reason_to_close(focus);
  });
}

// Enough for the workers that come free while the next are worked out, and no more: a proposal
// knows nothing of the trials that end after it is made.
int Search::proposals_ahead() const {
  if (tally_.evaluated == 0) return 1;
  const double trial_s = (tally_.build_s + tally_.device_s) / tally_.evaluated;
  const double share = proposing_s / std::max(trial_s, proposing_s / most_freed_together);
  return 1 + static_cast<int>(share * context_.runner.capacity() /
                              static_cast<double>(focuses_.size()));
}

bool Search::submit_candidate() {
  const int look_ahead = proposals_ahead();
  Focus* next = nullptr;
  for (auto& focus : focuses_) {
    if (reason_to_close(focus)) continue;
    focus.proposer.look_ahead(look_ahead);
    if (next == nullptr || focus.spent < next->spent) next = &focus;
  }
  if (next == nullptr || !context_.runner.has_room()) return false;
  const auto part = next->aim.part;
  if (const auto due = std::ranges::find(again_, part, &Candidate::first); due != again_.end()) {
    submit(*due, *next);
    again_.erase(due);
    return true;
  }
  const auto taken = next->proposer.take();
  if (!taken) return false;
  // Another strategy may have had it tried since it was proposed.
  const auto point = job_.parts[part].space->find(next->space.configuration(*taken));
  if (!point || !parts_[part].met.insert(*point).second) return true;
  const auto& tally = parts_[part].tally;
  next->spent += (tally.build_s + tally.device_s + baseline_.build_s / job_.baseline_builds) /
                 (tally.evaluated + 1) / next->weight;
  submit({part, *point}, *next);
  return true;
}

void Search::submit(Candidate candidate, const Focus& focus) {
  auto request = requests_.trial(focus.aim, candidate.second,
                                 {best_ms(), focus.leader, parts_[candidate.first].begun});
  if (request.shapes.empty()) return learn(candidate, {.status = Status::launch_failed});
  ++parts_[candidate.first].begun;
  auto note = [&store = store_of(candidate.first), set = request.configuration] {
    store.note_launch(set);
  };
  candidates_[context_.runner.submit(std::move(request), std::move(note))] = std::move(candidate);
}

void Search::read_drift(bool at_once) {
  const bool is_due =
      at_once || leaderboard_.wants_confirmation() || context_.runner.now() >= next_reading_s_;
  if (!is_due || reading_ || is_failure(baseline_.status) || !leaderboard_.has_unread_entries())
    return;
  reading_ = context_.runner.submit(requests_.drift_reading(), {});
}

void Search::complete_reading(const Trial& trial) {
  auto& runner = context_.runner;
  reading_.reset();
  next_reading_s_ = runner.now() + std::max(least_drift_interval_s, trial.device_s / drift_share);
  if (is_failure(trial.status)) {
    context_.store.add_trial(Purpose::baseline, trial, runner.now());
    baseline_ = trial;  // no yardstick any more; the final will judge it
    return;
  }
  for (const auto& doubtful : leaderboard_.read_drift(trial)) {
    auto request = requests_.retiming(doubtful, best_ms());
    if (runner.has_built(request))
      retimings_[runner.submit(std::move(request), {})] = {doubtful.part, doubtful.point};
  }
}

void Search::complete(const Completion& completion) {
  const auto& trial = completion.trial;
  const double now_s = context_.runner.now();
  if (completion.ticket == reading_) return complete_reading(trial);
  if (const auto retimed = retimings_.extract(completion.ticket)) {
    const auto& [part, point] = retimed.mapped();
    store_of(part).add_trial(Purpose::final, trial, now_s);
    if (is_failure(trial.status)) {
      leaderboard_.remove(part, point);
    } else {
      leaderboard_.enter(part, point, trial);
    }
    return find_leaders();
  }
  const auto candidate = candidates_.extract(completion.ticket).mapped();
  store_of(candidate.first).add_trial(Purpose::search, trial, now_s);
  tally_.add_new(trial);
  parts_[candidate.first].tally.add_new(trial);
  learn(candidate, trial);
  if (const auto best = best_ms()) best_so_far_ms_.push_back(*best);
  if (tally_.evaluated + tally_.reused >= next_follow_up_) follow_leaders();
}

bool Search::is_barred(std::size_t part, const Trial& trial) {
  const auto& of = job_.parts[part];
  const auto values = values_in(trial.configuration, of);
  const auto reason = of.exclusion(values);
  if (!reason.empty() && noted_exclusions_.insert(reason).second)
    log::info("{}", to_text(values) + " and sets like it cannot win: " + reason);
  return !reason.empty() ||
         (parts_.size() > 1 && (1 + of.verification.builds) * trial.build_s >
                                   most_verification_share * job_.budget_s.value_or(HUGE_VAL));
}

// To the strategies a barred set has failed, so that its speed does not draw the search.
void Search::learn(const Candidate& candidate, const Trial& trial) {
  const auto& [part, point] = candidate;
  ++version_;
  parts_[part].met.insert(point);
  // Compiles run side by side, but the device serves one worker while all others may wait.
  auto& outcome = parts_[part].outcomes.emplace_back(
      Outcome{point, trial.build_s / context_.runner.capacity() + trial.device_s});
  if (!is_failure(trial.status) && !is_barred(part, trial))
    outcome.contender = leaderboard_.enter(part, point, trial);
  for (auto& focus : focuses_) {
    if (focus.aim.part == part) tell(focus, outcome);
  }
}

void Search::tell(Focus& focus, const Outcome& outcome) const {
  const auto& space = *job_.parts[focus.aim.part].space;
  auto point = &focus.space == &space ? std::optional(outcome.point)
                                      : focus.space.find(space.configuration(outcome.point));
  if (!point) return;
  Observation observation{.cost = outcome.cost};
  if (outcome.contender) {
    observation.time = leaderboard_.score(focus.aim, *outcome.contender);
    if (!focus.leader || observation.time < leaderboard_.score(focus.aim, *focus.leader))
      focus.leader = outcome.contender;
  }
  focus.proposer.tell(std::move(*point), observation);
}

void Search::find_leaders() {
  ++version_;
  for (auto& focus : focuses_) {
    const auto* best = leaderboard_.best(focus.aim);
    focus.leader = best != nullptr ? std::optional(*best) : std::nullopt;
  }
}

}  // namespace tuner
