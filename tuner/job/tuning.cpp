#include "tuner/job/tuning.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "tuner/core/error.hpp"
#include "tuner/core/log.hpp"

namespace tuner {
namespace {

// The baseline's warm-up also brings the device up to speed.
constexpr SamplingPlan baseline_plan{.max_runs = 50, .time_ms = 300, .warm_up_ms = 100};

// Every trial is compared with the baseline, so its longer calls are spot-checked too.
constexpr double baseline_spot_check_factor = 10;

// Finalists have proved themselves, so their limits only have to catch a hang.
constexpr double final_limit_factor = 10;

constexpr double race_share = 0.04;  // of the budget
constexpr double grace_s = 30;       // past twice the budget, for finals that follow failed ones
constexpr double longest_race_s = 10;
constexpr double least_race_s = 1.5;  // however small the budget, up to this share of it:
constexpr double largest_race_share = 0.15;
constexpr double metered_race_share = 0.4;

// A restriction gets no winner of its own if that would leave the search less of the budget.
constexpr double least_search_share = 0.3;

// Shares of the budget until the leader is verified: at first, after a pass, and after a failure.
constexpr double first_verification_share = 0.3;
constexpr double share_after_pass = 1;
constexpr double share_after_failure = 0.1;

// With less than this many verifications' time left, a wrong leader is left for the final to find.
constexpr double room_after_verifying = 3;

// A job is not begun unless each worker can try this many candidates.
constexpr int fewest_trials = 1;
constexpr int trials_worth_a_job = 4;
constexpr double room_to_search = 1.25;

}  // namespace

Tuning::Tuning(JobContext context, Job job, double deadline_s)
    : context_(context),
      job_(std::move(job)),
      baseline_(time_baseline()),
      search_(context, job_, baseline_),
      pace_(job_, baseline_, search_, context.runner.capacity()),
      search_began_s_(context.runner.now()),
      next_verification_s_(search_began_s_ +
                           first_verification_share * job_.budget_s.value_or(60)) {
  require_time(deadline_s);
  const double with_two_winners_s =
      needed_s(trials_worth_a_job) - search_began_s_ + pace_.closing().verification_s;
  if (!job_.choose_singles &&
      with_two_winners_s > (1 - least_search_share) * job_.budget_s.value_or(HUGE_VAL)) {
    for (auto& part : job_.parts) part.restriction.reset();
  }
}

Trial Tuning::time_baseline() {
  context_.observer.stage("timing the current parameters");
  auto request = job_.request(job_.baseline, job_.domain.all());
  request.compiles_anew = true;
  request.plan = job_.plan(baseline_plan);
  request.plan.spot_check_ms *= baseline_spot_check_factor;
  request.limits = baseline_limits(job_.budget_s);
  auto trial = run_all(context_.runner, {request}).front();
  context_.store.add_trial(Purpose::baseline, trial, context_.runner.now());
  if (is_failure(trial.status)) {
    result_.baseline_failure = trial;
    log::info("The current parameters fail ({}): {}", to_text(trial.status), trial.cause);
  }
  return trial;
}

bool Tuning::search(double deadline_s, std::optional<double> pause_s) {
  context_.observer.stage("searching");
  const auto search_ends_s = [&] { return std::max(deadline_s, earliest_end_s_) - reserve_s(); };
  auto& stop = result_.stop_reason;
  for (bool goes_on = true; goes_on;) {
    const bool verifies =
        job_.verifies_leaders && next_verification_s_ < pause_s.value_or(HUGE_VAL);
    stop = search_.run({search_ends_s, verifies ? next_verification_s_ : pause_s});
    const double now_s = context_.runner.now();
    const bool is_due = verifies && stop == StopReason::budget && now_s >= next_verification_s_;
    if (is_due &&
        now_s + room_after_verifying * pace_.closing().verification_s >= search_ends_s()) {
      next_verification_s_ = HUGE_VAL;
      goes_on = now_s < search_ends_s();
    } else {
      goes_on = job_.verifies_leaders && (is_due || stop == StopReason::converged) &&
                (withdraw_wrong_leaders() || is_due);
    }
  }
  result_.search_ended_s = context_.runner.now();
  return result_.stop_reason == StopReason::budget;
}

Limits Tuning::limits_of_finalists() const {
  const auto limits = limits_after(baseline_, job_.budget_s);
  return {final_limit_factor * limits.build_s, final_limit_factor * limits.run_s};
}

// Wrong sets tend to lead together, so each failure doubles the step down the ranking. The first
// set that passes is kept for the final. Returns whether any failed.
bool Tuning::withdraw_wrong_leaders() {
  const auto& leaderboard = search_.leaderboard();
  const auto ranking = leaderboard.shortlist({0, job_.parts.front().aim});
  std::vector<Contender> wrong;
  for (std::size_t rank = 0; rank < ranking.size(); rank = 2 * rank + 1) {
    const auto set = leaderboard.set_of(*ranking[rank]);
    if (set == job_.baseline || set == verified_leader_) break;
    const auto verdict =
        verify(context_.runner, {job_.problem, job_.baseline, limits_of_finalists()},
               {set, job_.checks({set})});
    if (!is_failure(verdict.status)) {
      verified_leader_ = set;
      break;
    }
    context_.store.add_trial(Purpose::verification, verdict, context_.runner.now());
    result_.rejected.push_back(verdict);
    wrong.push_back(*ranking[rank]);
  }
  for (const auto& contender : wrong) search_.withdraw(contender);
  next_verification_s_ =
      context_.runner.now() +
      job_.budget_s.value_or(60) * (wrong.empty() ? share_after_pass : share_after_failure);
  return !wrong.empty();
}

double Tuning::trial_s() const { return pace_.build_s() + pace_.baseline_turn_s(); }

double Tuning::race_s(double share) const {
  const double budget_s = job_.budget_s.value_or(60);
  if (Objective(job_.problem).is_metered())
    return pace_.closing().shortest_race_s + metered_race_share * budget_s;
  const double least_s = std::min(least_race_s, largest_race_share * budget_s);
  return pace_.closing().shortest_race_s + std::clamp(share * budget_s, least_s, longest_race_s);
}

double Tuning::reserve_s() const { return race_s(race_share) + pace_.closing().after_race_s(); }

// The time by which the job could end, if each worker tried this many candidates.
double Tuning::needed_s(int trials) const {
  const auto& closing = pace_.closing();
  return search_began_s_ + trials * (trial_s() + search_.leaderboard().baseline().call_ms / 1000) +
         closing.shortest_race_s + least_race_s + closing.after_race_s();
}

void Tuning::require_time(double deadline_s) {
  if (needed_s(fewest_trials) <= deadline_s) return;
  if (baseline_.status == Status::timed_out) throw JobError(why_nothing_won());
  const double enough_s = std::ceil(room_to_search * needed_s(trials_worth_a_job));
  if (job_.may_overrun) {
    log::info("This needs a budget of {:.0f} s.", enough_s);
    context_.observer.set_deadline(earliest_end_s_ = enough_s);
    return;
  }
  throw BudgetError(fmt::format(
      "a budget of {:g} s is too short here: a run takes {:.3g} s and a compile {:.2g} s, so the "
      "baseline, one trial and the final checks take about {:.0f} s; give --budget {:.0f}s or more",
      deadline_s, search_.leaderboard().baseline().call_ms / 1000, pace_.build_s(),
      std::ceil(needed_s(fewest_trials)), enough_s));
}

// If every finalist fails, or all that beat the baseline do, the next ones get a final.
TuningResult Tuning::conclude(double deadline_s) {
  auto& runner = context_.runner;
  deadline_s = std::max(deadline_s, earliest_end_s_);
  result_.tally = search_.tally();
  const double give_up_s = std::max(deadline_s, runner.now()) + job_.budget_s.value_or(0) + grace_s;
  std::set extras(job_.extra_finalists.begin(), job_.extra_finalists.end());
  extras.insert(context_.store.earlier_winner().value_or(job_.baseline));
  std::erase_if(extras, [&](const Configuration& set) { return job_.is_excluded(set); });
  extras.insert({job_.baseline, verified_leader_.value_or(job_.baseline)});
  Finalists finalists(job_, search_.leaderboard(), pace_, extras);
  extras.erase(job_.baseline);
  const auto& closing = pace_.closing();
  log::debug("At {:.1f} s, the final is expected to take {:.1f} s, and what follows {:.1f} s.",
             runner.now(), race_s(race_share), closing.after_race_s());
  for (;;) {
    const double now_s = runner.now();
    const double race_ends_s =
        std::min(deadline_s - closing.after_race_s(), now_s + race_s(2 * race_share));
    auto entrants = finalists.take(runner, race_ends_s - now_s);
    std::ranges::copy(std::exchange(extras, {}), std::back_inserter(entrants));
    if (!result_.baseline_failure) entrants.push_back(job_.baseline);
    if (entrants.empty() || now_s > give_up_s) throw JobError(why_nothing_won());

    const auto outcome =
        hold_final(context_, job_, entrants,
                   {race_ends_s, closing.most_sets, baseline_.build_s, limits_of_finalists()});
    take_note(outcome);
    const bool gains_nothing = outcome.winner && outcome.winner->is_baseline &&
                               (!outcome.table || outcome.table->sets.empty());
    const bool lost_its_betters = gains_nothing && !outcome.rejected.empty() &&
                                  finalists.has_hope() && runner.now() < deadline_s;
    if (!outcome.winner || lost_its_betters) continue;
    result_.best = *outcome.winner;
    if (gains_nothing && job_.evaluations != 0 && !job_.parts.empty()) {
      result_.shortfall = shortfall(result_.tally, result_.stop_reason,
                                    room_to_search * needed_s(trials_worth_a_job));
    }
    return result_;
  }
}

void Tuning::take_note(const FinalOutcome& outcome) {
  result_.baseline = outcome.baseline;
  result_.restricted = outcome.restricted;
  result_.errors = outcome.errors;
  result_.checks_left_out = outcome.checks_left_out;
  result_.ties = outcome.ties;
  finalists_ = outcome.finalists;
  result_.metered.clear();
  for (const auto& finalist : finalists_) {
    if (finalist.entrant.shapes.front().metrics.contains(energy_metric))
      result_.metered.push_back(standing_of(job_, finalist, 0));
  }
  result_.table = outcome.table;
  if (result_.table) result_.table->compile_s = baseline_.build_s;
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
