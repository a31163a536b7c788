#include "tuner/tuning.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "tuner/error.hpp"
#include "tuner/final.hpp"
#include "tuner/measure/race.hpp"

namespace tuner {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();

// The baseline's warm-up also brings the device up to speed.
constexpr SamplingPlan baseline_plan{.max_runs = 50, .time_ms = 300, .warm_up_ms = 100};
constexpr SamplingPlan search_plan{.settled_runs = 4, .max_runs = 10, .time_ms = 60};

// A candidate this much slower than the baseline, or this much slower to compile, is given up.
constexpr double run_limit_factor = 8;
constexpr double least_run_limit_s = 1;
constexpr double build_limit_factor = 4;
constexpr double build_limit_share = 1.0 / 12;  // of the budget: a long one can afford to wait
constexpr double least_build_limit_s = 5;
constexpr double least_baseline_limit_s = 15;

// Finalists have proved themselves, so their limits only have to catch a hang.
constexpr double final_limit_factor = 10;

constexpr double race_share = 0.04;  // of the budget
constexpr double grace_s = 30;       // past twice the budget, for finals that follow failed ones
constexpr double longest_race_s = 10;
constexpr std::size_t most_finalists = 12;
constexpr double finalist_margin = 1.6;  // neither noise nor drift puts the best this far behind

class Tuning {
 public:
  Tuning(Workbench bench, const Job& job, const Space& space)
      : bench_(bench), job_(job), space_(space), budget_s_(job.budget_s.value_or(unlimited)) {}

  TuningResult run(std::unique_ptr<Strategy> strategy) && {
    time_baseline();
    require_enough_budget();

    bench_.observer.stage("searching");
    const Request prototype{.problem = job_.problem,
                            .plan = search_plan,
                            .limits = limits_after(baseline_, job_.budget_s)};
    Search search(bench_, space_, std::move(strategy), prototype, baseline_, job_.retry_failed);
    const auto deadline_s = [&] {
      const auto& tally = search.tally();
      usual_build_s_ = std::max(baseline_.build_s, tally.build_s / (tally.evaluated + 1));
      return budget_s_ - reserve_s(search.leaderboard().best());
    };
    result_.stop_reason = search.run({.deadline_s = deadline_s,
                                      .evaluations = job_.evaluations,
                                      .may_stop_early = job_.may_stop_early});
    result_.search_ended_s = bench_.runner.now();
    result_.tally = search.tally();

    name_winner(search, prototype.limits);
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool has_baseline() const { return !result_.baseline_failure; }

  void time_baseline() {
    bench_.observer.stage("timing the current parameters");
    // A baseline that takes longer could not be timed in a final, whether it is slow or hangs.
    const double limit_s = std::max(least_baseline_limit_s, job_.budget_s.value_or(3600) / 4);
    const Limits limits{.build_s = 2 * limit_s, .run_s = limit_s};
    const Request request{.problem = job_.problem,
                          .configuration = job_.baseline,
                          .plan = baseline_plan,
                          .limits = limits};
    baseline_ = run_all(bench_.runner, {request}).front();
    bench_.record.add_trial(Purpose::baseline, baseline_, bench_.runner.now());
    usual_build_s_ = baseline_.build_s;
    if (is_failure(baseline_.status)) {
      result_.baseline_failure = baseline_;
      bench_.observer.note(fmt::format("The current parameters fail ({}): {}",
                                       to_text(baseline_.status), baseline_.cause));
    } else {
      baseline_call_ms_ = median_ms(baseline_.measurements.front().samples, Clock::host);
    }
  }

  [[nodiscard]] double turn_s(double call_ms) const {
    return tuner::turn_s(call_ms, baseline_.check_s);
  }

  [[nodiscard]] double seconds(const Effort& effort) const {
    return effort.builds * usual_build_s_ + effort.turns * turn_s(baseline_call_ms_);
  }

  // All that follows the race, if this contender wins it.
  [[nodiscard]] double closing_s(const std::optional<Contender>& best) const {
    const double build_s = best ? best->build_s : baseline_.build_s;
    const double call_ms = best ? best->call_ms : baseline_call_ms_;
    return build_s + verification_runs * turn_s(call_ms) + seconds(job_.verification) +
           seconds(job_.afterwards);
  }

  [[nodiscard]] double shortest_race_s(const std::optional<Contender>& best) const {
    const double call_ms = best ? best->call_ms : baseline_call_ms_;
    return RaceRules{}.min_rounds * (turn_s(baseline_call_ms_) + turn_s(call_ms));
  }

  [[nodiscard]] double reserve_s(const std::optional<Contender>& best) const {
    return shortest_race_s(best) + std::min(race_share * budget_s_, longest_race_s) +
           closing_s(best);
  }

  void require_enough_budget() const {
    const double one_trial_s = baseline_.build_s + baseline_call_ms_ / 1000;
    const double needed_s = bench_.runner.now() + one_trial_s + shortest_race_s({}) + closing_s({});
    if (needed_s <= budget_s_) return;
    if (baseline_.status == Status::timed_out) throw JobError(why_nothing_won());
    constexpr double room_to_search = 1.25;
    throw JobError(fmt::format(
        "a budget of {:g} s is too short here: a run takes {:.3g} s and a compile {:.2g} s, so the "
        "baseline and the final checks alone take about {:.0f} s; give --budget {:.0f}s or more",
        budget_s_, baseline_call_ms_ / 1000, baseline_.build_s, std::ceil(needed_s),
        std::ceil(room_to_search * needed_s) + 1));
  }

  // Takes from the front of `ranking` as many as can race within `time_s`, and at least one.
  std::vector<Configuration> take_finalists(std::deque<Contender>& ranking, double time_s) const {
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
  std::deque<Contender> eligible(const Search& search) const {
    const auto doomed = [&](const Configuration& configuration) {
      return job_.is_known_to_fail && job_.is_known_to_fail(configuration) &&
             !job_.is_known_to_fail(job_.baseline);
    };
    const auto earlier_winner = bench_.record.earlier_winner();
    std::deque<Contender> ranking;
    for (const auto& contender : search.leaderboard().shortlist()) {
      const auto configuration = space_.configuration(contender.point);
      if (configuration == job_.baseline || configuration == earlier_winner) continue;
      if (!doomed(configuration)) ranking.push_back(contender);
    }
    return ranking;
  }

  // If every finalist fails, or all that beat the baseline do, the next ones get a final.
  void name_winner(const Search& search, const Limits& limits) {
    const VerificationRules rules{.problem = job_.problem,
                                  .checks = job_.checks,
                                  .current = job_.baseline,
                                  .limits = {.build_s = final_limit_factor * limits.build_s,
                                             .run_s = final_limit_factor * limits.run_s}};
    auto ranking = eligible(search);
    auto earlier_winner = bench_.record.earlier_winner();
    for (;;) {
      const double now_s = bench_.runner.now();
      const double deadline_s =
          std::min(budget_s_ - closing_s(search.leaderboard().best()),
                   now_s + std::min(2 * race_share * job_.budget_s.value_or(60), longest_race_s) +
                       shortest_race_s(search.leaderboard().best()));
      auto entrants = take_finalists(ranking, deadline_s - now_s);
      if (earlier_winner && earlier_winner != job_.baseline) entrants.push_back(*earlier_winner);
      earlier_winner.reset();
      if (has_baseline()) entrants.push_back(job_.baseline);
      if (entrants.empty() || now_s > 2 * budget_s_ + grace_s) throw JobError(why_nothing_won());

      const auto outcome = hold_final(bench_, rules, entrants, deadline_s);
      take_note(outcome);
      const bool lost_its_betters = !outcome.rejected.empty() && outcome.winner &&
                                    outcome.winner->is_baseline && !ranking.empty() &&
                                    ranking.front().time_ms < outcome.winner->time_ms &&
                                    bench_.runner.now() < budget_s_;
      if (outcome.winner && !lost_its_betters) {
        result_.best = *outcome.winner;
        return;
      }
    }
  }

  void take_note(const FinalOutcome& outcome) {
    result_.baseline = outcome.baseline;
    result_.ties = outcome.ties;
    for (const auto& trial : outcome.rejected) {
      if (trial.configuration == job_.baseline) {
        result_.baseline_failure = trial;
      } else {
        result_.rejected.push_back(trial);
      }
    }
  }

  [[nodiscard]] std::string why_nothing_won() const {
    const auto& tally = result_.tally;
    std::string text = fmt::format("no configuration works: {} new trials, {} stored ones",
                                   tally.evaluated, tally.reused);
    if (result_.baseline_failure) {
      text +=
          fmt::format("\n  the current parameters: {} ({})",
                      to_text(result_.baseline_failure->status), result_.baseline_failure->cause);
    }
    for (const auto& [status, count] : tally.statuses) {
      if (!is_failure(status)) continue;
      text += fmt::format("\n  {} {}, such as: {}", count, to_text(status),
                          tally.first_causes.at(status));
    }
    for (const auto& trial : result_.rejected) text += "\n  a finalist: " + trial.cause;
    if (baseline_.status == Status::timed_out) {
      constexpr double calls_in_a_job = 30;
      text += fmt::format("\n  if the device is merely slow, give --budget {:.0f}s or more",
                          calls_in_a_job * (baseline_.build_s + baseline_.device_s));
    }
    return text;
  }

  Workbench bench_;
  const Job& job_;
  const Space& space_;
  double budget_s_;
  Trial baseline_;
  double baseline_call_ms_ = 0;
  double usual_build_s_ = 0;
  TuningResult result_;
};

}  // namespace

Limits limits_after(const Trial& baseline, std::optional<double> budget_s) {
  constexpr double without_baseline_s = 10;
  Limits limits{.build_s = std::max({least_build_limit_s, build_limit_factor * baseline.build_s,
                                     budget_s ? build_limit_share * *budget_s : 60}),
                .run_s = std::max(without_baseline_s, baseline.device_s)};
  if (!is_failure(baseline.status)) {
    const double call_s = median_ms(baseline.measurements.front().samples, Clock::host) / 1000;
    limits.run_s = std::max(least_run_limit_s, run_limit_factor * call_s);
  }
  return limits;
}

TuningResult tune(Workbench bench, const Job& job, const Space& space,
                  std::unique_ptr<Strategy> strategy) {
  return Tuning(bench, job, space).run(std::move(strategy));
}

}  // namespace tuner
