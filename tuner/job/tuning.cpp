#include "tuner/job/tuning.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "tuner/core/error.hpp"
#include "tuner/core/log.hpp"
#include "tuner/measure/race.hpp"

namespace tuner {
namespace {

// The baseline's warm-up also brings the device up to speed.
constexpr SamplingPlan baseline_plan{.max_runs = 50, .time_ms = 300, .warm_up_ms = 100};
constexpr SamplingPlan search_plan{.settled_runs = 4, .max_runs = 10, .time_ms = 60};

// Finalists have proved themselves, so their limits only have to catch a hang.
constexpr double final_limit_factor = 10;

constexpr double race_share = 0.04;  // of the budget
constexpr double grace_s = 30;       // past twice the budget, for finals that follow failed ones
constexpr double longest_race_s = 10;
constexpr double least_race_s = 1.5;  // however small the budget, up to this share of it:
constexpr double largest_race_share = 0.15;
// Under a restriction, this share of the budget or of the evaluations is for the part that it
// allows.
constexpr double restricted_share = 0.15;
constexpr int fewest_restricted_trials = 8;  // where the other search has stopped by itself
constexpr std::size_t most_restricted_finalists = 2;

// Shares of the budget until the leader is verified: at first, after a pass, and after a failure.
constexpr double first_verification_share = 0.3;
constexpr double share_after_pass = 1;
constexpr double share_after_failure = 0.1;

// A job is not begun unless each worker can try this many candidates.
constexpr int fewest_trials = 1;
constexpr int trials_worth_a_job = 4;
constexpr double room_to_search = 1.25;

constexpr std::size_t most_finalists = 12;
constexpr double finalist_margin = 1.6;  // neither noise nor drift puts the best this far behind

}  // namespace

Tuning::Tuning(JobContext bench, Job job, const Space& space, std::unique_ptr<Strategy> strategy,
               double deadline_s)
    : bench_(bench), job_(std::move(job)), space_(space) {
  time_baseline();
  search_began_s_ = bench_.runner.now();
  next_verification_s_ = search_began_s_ + first_verification_share * job_.budget_s.value_or(60);
  require_time(deadline_s);
  // The restricted search is skipped if the budget cannot hold a second verification.
  if (job_.budget_s && needed_s(trials_worth_a_job) - search_began_s_ + verification_s() >
                           (1 - 2 * restricted_share) * *job_.budget_s)
    job_.restriction.reset();
  Request prototype{.problem = job_.problem,
                    .shapes = timed_shapes(),
                    .checked_shapes = job_.trial_checks,
                    .plan = search_plan,
                    .limits = limits_after(baseline_, job_.budget_s)};
  if (job_.runs) prototype.plan = {.min_runs = *job_.runs, .max_runs = *job_.runs};
  search_.emplace(bench_, space_, std::move(strategy), prototype, baseline_, job_.exclusion,
                  job_.retry_failed);
}

bool Tuning::search(double deadline_s, std::optional<double> pause_s) {
  bench_.observer.stage("searching");
  auto evaluations = job_.evaluations;
  if (evaluations && job_.restriction)
    *evaluations -= static_cast<int>(std::lround(restricted_share * *evaluations));
  auto& stop = result_.stop_reason;
  for (bool goes_on = true; goes_on;) {
    const bool verifies =
        job_.verifies_leaders && next_verification_s_ < pause_s.value_or(HUGE_VAL);
    stop = search_->run({.deadline_s = [&] { return deadline_s - reserve_s(); },
                         .pause_s = verifies ? next_verification_s_ : pause_s,
                         .evaluations = evaluations,
                         .may_stop_early = job_.may_stop_early});
    const bool is_due = verifies && stop == StopReason::budget &&
                        bench_.runner.now() >= next_verification_s_ &&
                        bench_.runner.now() + verification_s() < deadline_s - reserve_s();
    goes_on = job_.verifies_leaders && (is_due || stop == StopReason::converged) &&
              (withdraw_wrong_leaders() || is_due);
  }
  result_.search_ended_s = bench_.runner.now();
  return result_.stop_reason == StopReason::budget;
}

VerificationRules Tuning::verification_rules() const {
  const auto limits = limits_after(baseline_, job_.budget_s);
  return {.problem = job_.problem,
          .checks = job_.checks,
          .current = job_.baseline,
          .limits = {.build_s = final_limit_factor * limits.build_s,
                     .run_s = final_limit_factor * limits.run_s}};
}

// Wrong sets tend to lead together, so each failure doubles the step down the ranking. The first
// set that passes is kept for the final. Returns whether any failed.
bool Tuning::withdraw_wrong_leaders() {
  int withdrawn = 0;
  const auto ranking = eligible();
  for (std::size_t rank = 0; rank < ranking.size(); rank = 2 * rank + 1) {
    const auto& point = ranking[rank].point;
    const auto set = space_.configuration(point);
    if (set == job_.baseline || set == verified_leader_) break;
    const auto verdict = verify(bench_.runner, verification_rules(), {set}).front();
    if (!is_failure(verdict.status)) {
      verified_leader_ = set;
      break;
    }
    bench_.record.add_trial(Purpose::verification, verdict, bench_.runner.now());
    result_.rejected.push_back(verdict);
    search_->withdraw(point);
    ++withdrawn;
  }
  next_verification_s_ =
      bench_.runner.now() +
      job_.budget_s.value_or(60) * (withdrawn > 0 ? share_after_failure : share_after_pass);
  return withdrawn > 0;
}

// It searches only among the allowed sets. If one of those leads already, no second winner has to
// be verified, and the search gets that time too.
void Tuning::search_restricted(double deadline_s) {
  const auto stop = result_.stop_reason;
  if (!job_.restriction || stop == StopReason::exhausted) return;
  const auto& [allows, part, make_strategy] = *job_.restriction;
  const double ends_s = bench_.runner.now() + restricted_search_s() + verification_s();
  const auto until_s = [&] {
    const double second_s = needs_second_winner() ? verification_s() : 0;
    const double latest_s = deadline_s - race_s(race_share) - closing_s();
    return (job_.budget_s ? std::min(ends_s, latest_s) : latest_s) - second_s;
  };

  if (needs_second_winner() || stop == StopReason::budget) {
    std::vector<Point> starts;
    for (const auto& contender : search_->leaderboard().ranking()) {
      if (starts.size() == most_restricted_finalists) break;
      if (auto near = part->nearest(space_.configuration(contender.point)))
        starts.push_back(std::move(*near));
    }
    search_->restrict_to(*part, make_strategy(std::move(starts)));
    auto evaluations = job_.evaluations;
    if (const int tried = search_->tally().evaluated; stop == StopReason::converged) {
      evaluations = tried + std::max({fewest_restricted_trials, 2 * bench_.runner.capacity(),
                                      static_cast<int>(restricted_share * tried)});
    }
    search_->run({.deadline_s = until_s,
                  .evaluations = evaluations,
                  .may_stop_early = job_.may_stop_early,
                  .is_restricted = true});
  }
  if (stop == StopReason::evaluations)
    result_.stop_reason = search_->run({.deadline_s = until_s, .evaluations = job_.evaluations});
  result_.search_ended_s = bench_.runner.now();
}

bool Tuning::needs_second_winner() const {
  const auto best = leader();
  return job_.restriction && best && !job_.restriction->allows(space_.configuration(best->point));
}

double Tuning::restricted_search_s() const { return restricted_share * job_.budget_s.value_or(0); }

std::vector<Shape> Tuning::timed_shapes() const {
  auto shapes = job_.guards;
  shapes.insert(shapes.begin(), Shape{});
  return shapes;
}

void Tuning::time_baseline() {
  bench_.observer.stage("timing the current parameters");
  const Request request{.problem = job_.problem,
                        .configuration = job_.baseline,
                        .shapes = timed_shapes(),
                        .compiles_anew = true,
                        .plan = baseline_plan,
                        .limits = baseline_limits(job_.budget_s)};
  baseline_ = run_all(bench_.runner, {request}).front();
  bench_.record.add_trial(Purpose::baseline, baseline_, bench_.runner.now());
  if (is_failure(baseline_.status)) {
    result_.baseline_failure = baseline_;
    log::info("The current parameters fail ({}): {}", to_text(baseline_.status), baseline_.cause);
  } else {
    baseline_call_ms_ = median_ms(baseline_.measurements.front().samples, Clock::host);
  }
}

double Tuning::usual_build_s() const {
  if (!search_) return baseline_.build_s;
  const auto& tally = search_->tally();
  return std::max(baseline_.build_s, tally.build_s / (tally.evaluated + 1));
}

double Tuning::trial_s() const { return usual_build_s() + turn_s(baseline_call_ms_); }

double Tuning::turn_s(double call_ms) const { return tuner::turn_s(call_ms, baseline_.check_s); }

double Tuning::seconds(const Effort& effort) const {
  const double builds =
      std::max(effort.builds, (effort.builds + effort.builds_beside) / bench_.runner.capacity());
  const auto best = leader();
  return builds * std::max(usual_build_s(), best ? best->build_s : 0) +
         effort.turns * turn_s(baseline_call_ms_);
}

std::optional<Contender> Tuning::leader() const {
  return search_ ? search_->leaderboard().best() : std::nullopt;
}

double Tuning::verification_s() const {
  const auto best = leader();
  const double build_s = std::max(best ? best->build_s : 0, baseline_.build_s);
  const double call_ms = best ? best->call_ms : baseline_call_ms_;
  return build_s + verification_runs * turn_s(call_ms) + seconds(job_.verification);
}

// All that follows the race, if the leader wins it.
double Tuning::closing_s() const { return verification_s() + seconds(job_.afterwards); }

double Tuning::shortest_race_s() const {
  const auto best = leader();
  const double call_ms = best ? best->call_ms : baseline_call_ms_;
  return RaceRules{}.min_rounds * (turn_s(baseline_call_ms_) + turn_s(call_ms));
}

double Tuning::race_s(double share) const {
  const double budget_s = job_.budget_s.value_or(60);
  const double least_s = std::min(least_race_s, largest_race_share * budget_s);
  return shortest_race_s() + std::clamp(share * budget_s, least_s, longest_race_s);
}

double Tuning::reserve_s() const {
  return race_s(race_share) + closing_s() +
         (job_.restriction ? restricted_search_s() + verification_s() : 0);
}

// The time by which the job could end, if each worker tried this many candidates.
double Tuning::needed_s(int trials) const {
  return search_began_s_ + trials * (trial_s() + baseline_call_ms_ / 1000) + shortest_race_s() +
         least_race_s + closing_s();
}

void Tuning::require_time(double deadline_s) const {
  if (needed_s(fewest_trials) <= deadline_s) return;
  if (baseline_.status == Status::timed_out) throw JobError(why_nothing_won());
  throw BudgetError(fmt::format(
      "a budget of {:g} s is too short here: a run takes {:.3g} s and a compile {:.2g} s, so the "
      "baseline, one trial and the final checks take about {:.0f} s; give --budget {:.0f}s or more",
      deadline_s, baseline_call_ms_ / 1000, baseline_.build_s, std::ceil(needed_s(fewest_trials)),
      std::ceil(room_to_search * needed_s(trials_worth_a_job))));
}

// Takes from the front of `ranking` as many as can race within `time_s`, and at least one.
std::vector<Configuration> Tuning::take_finalists(std::deque<Contender>& ranking,
                                                  double time_s) const {
  std::vector<Configuration> finalists;
  const int rounds = RaceRules{}.min_rounds;
  time_s -= rounds * turn_s(baseline_call_ms_);
  const double best_ms = ranking.empty() ? 0 : ranking.front().time_ms;
  std::deque<Contender> left;
  for (auto& contender : ranking) {
    if (finalists.size() < most_finalists && contender.time_ms <= finalist_margin * best_ms) {
      const Request request{.problem = job_.problem,
                            .configuration = space_.configuration(contender.point)};
      const double cost_s =
          rounds * turn_s(contender.call_ms) +
          (bench_.runner.has_built(request) ? 0 : contender.build_s / bench_.runner.capacity());
      if (finalists.empty() || cost_s <= time_s) {
        time_s -= cost_s;
        finalists.push_back(request.configuration);
        continue;
      }
    }
    left.push_back(std::move(contender));
  }
  ranking = std::move(left);
  return finalists;
}

// Without the baseline and the last winner, who are entrants in any case.
std::deque<Contender> Tuning::eligible() const {
  const auto earlier_winner = bench_.record.earlier_winner();
  std::deque<Contender> ranking;
  for (const auto& contender : search_->leaderboard().shortlist()) {
    const auto configuration = space_.configuration(contender.point);
    if (configuration != job_.baseline && configuration != earlier_winner)
      ranking.push_back(contender);
  }
  return ranking;
}

std::vector<Configuration> Tuning::restricted_finalists() const {
  std::vector<Configuration> sets;
  if (!needs_second_winner()) return sets;
  for (const auto& contender : search_->leaderboard().ranking()) {
    auto set = space_.configuration(contender.point);
    if (set == job_.baseline || sets.size() == most_restricted_finalists) break;
    if (job_.restriction->allows(set)) sets.push_back(std::move(set));
  }
  return sets;
}

// If every finalist fails, or all that beat the baseline do, the next ones get a final.
TuningResult Tuning::conclude(double deadline_s) {
  search_restricted(deadline_s);
  result_.tally = search_->tally();
  const auto rules = verification_rules();
  const double give_up_s =
      std::max(deadline_s, bench_.runner.now()) + job_.budget_s.value_or(0) + grace_s;
  auto ranking = eligible();
  auto extra_finalists = restricted_finalists();
  extra_finalists.insert(extra_finalists.end(), job_.extra_finalists.begin(),
                         job_.extra_finalists.end());
  extra_finalists.push_back(verified_leader_.value_or(job_.baseline));
  extra_finalists.push_back(bench_.record.earlier_winner().value_or(job_.baseline));
  for (;;) {
    const double now_s = bench_.runner.now();
    const double after_race_s = closing_s() + (needs_second_winner() ? verification_s() : 0);
    const double race_ends_s = std::min(deadline_s - after_race_s, now_s + race_s(2 * race_share));
    auto entrants = take_finalists(ranking, race_ends_s - now_s);
    for (auto& extra : std::exchange(extra_finalists, {})) {
      if (extra != job_.baseline && std::ranges::find(entrants, extra) == entrants.end())
        entrants.push_back(std::move(extra));
    }
    if (!result_.baseline_failure) entrants.push_back(job_.baseline);
    if (entrants.empty() || now_s > give_up_s) throw JobError(why_nothing_won());

    const auto outcome = hold_final(bench_, rules, entrants, race_ends_s,
                                    job_.restriction ? job_.restriction->allows : SetFilter());
    take_note(outcome);
    const bool lost_its_betters = !outcome.rejected.empty() && outcome.winner &&
                                  outcome.winner->is_baseline && !ranking.empty() &&
                                  ranking.front().time_ms < outcome.winner->time_ms &&
                                  bench_.runner.now() < deadline_s;
    if (outcome.winner && !lost_its_betters) {
      result_.best = *outcome.winner;
      if (result_.best.is_baseline && job_.extra_finalists.empty()) {
        result_.shortfall = shortfall(result_.tally, result_.stop_reason,
                                      room_to_search * needed_s(trials_worth_a_job));
      }
      return result_;
    }
  }
}

void Tuning::take_note(const FinalOutcome& outcome) {
  result_.baseline = outcome.baseline;
  result_.restricted = outcome.restricted;
  result_.errors = outcome.errors;
  result_.ties = outcome.ties;
  for (const auto& trial : outcome.rejected) {
    if (trial.configuration == job_.baseline) {
      result_.baseline_failure = trial;
    } else {
      result_.rejected.push_back(trial);
    }
  }
}

std::string Tuning::why_nothing_won() const {
  const auto& tally = result_.tally;
  std::string text = fmt::format("no configuration works: {} new trials, {} stored ones",
                                 tally.evaluated, tally.reused);
  if (result_.baseline_failure) {
    text += fmt::format("\n  the current parameters: {} ({})",
                        to_text(result_.baseline_failure->status), result_.baseline_failure->cause);
  }
  for (const auto& [status, count] : tally.all_statuses) {
    if (!is_failure(status)) continue;
    text += fmt::format("\n  {} {}, such as: {}", count, to_text(status),
                        tally.first_causes.at(status));
  }
  for (const auto& trial : result_.rejected) text += "\n  a finalist: " + trial.cause;
  if (tally.compiles_timed_out > 0 && baseline_.status != Status::timed_out) {
    text += fmt::format("\n  --budget {:.0f}s or more gives the compiles more time",
                        std::ceil(budget_to_retry_s(tally.longest_timed_out_s)));
  }
  if (baseline_.status == Status::timed_out) {
    constexpr double calls_in_a_job = 30;
    text += fmt::format("\n  if the device is merely slow, give --budget {:.0f}s or more",
                        calls_in_a_job * (baseline_.build_s + baseline_.device_s));
  }
  return text;
}

}  // namespace tuner
