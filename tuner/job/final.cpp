#include "tuner/job/final.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "tuner/core/error.hpp"
#include "tuner/measure/race.hpp"

namespace tuner {
namespace {

constexpr std::size_t most_verified_at_once = 3;
constexpr double as_fast = 1.02;

class Final {
 public:
  Final(JobContext bench, const VerificationRules& rules, const SetFilter& restriction)
      : bench_(bench), rules_(rules), restriction_(restriction) {}

  FinalOutcome run(const std::vector<Configuration>& entrants, double race_deadline_s) && {
    bench_.observer.stage("timing the finalists");
    time(entrants, race_deadline_s);
    rank();
    prefer_restricted();
    std::vector<Standing> standings;
    for (const auto& entrant : entrants_) standings.push_back(standing(entrant));
    bench_.record.add_final(standings);

    bench_.observer.stage("verifying");
    verify_until_one_passes();
    if (restriction_) verify_restricted();
    for (const auto& entrant : entrants_) {
      if (is_baseline(entrant)) outcome_.baseline = standing(entrant);
      if (&entrant == &entrants_.front()) {
        outcome_.winner = standing(entrant);
        outcome_.errors = passed_.at(entrant.configuration);
      } else if (!beats(entrants_.front().rounds_ms(), entrant.rounds_ms())) {
        outcome_.ties.push_back(standing(entrant));
      }
    }
    return std::move(outcome_);
  }

 private:
  [[nodiscard]] bool is_baseline(const Entrant& entrant) const {
    return entrant.configuration == rules_.current;
  }

  [[nodiscard]] Standing standing(const Entrant& entrant) const {
    const auto times = times_ms(entrant.samples, clock_);
    return {.configuration = entrant.configuration,
            .is_baseline = is_baseline(entrant),
            .clock = clock_,
            .time_ms = median(times),
            .spread = relative_spread(times),
            .samples = entrant.samples};
  }

  void time(const std::vector<Configuration>& entrants, double deadline_s) {
    std::vector<Request> requests;
    requests.reserve(entrants.size());
    for (const auto& configuration : entrants) {
      requests.push_back(
          {.problem = rules_.problem, .configuration = configuration, .limits = rules_.limits});
    }
    auto result = race(bench_.runner, std::move(requests), {.deadline_s = deadline_s});
    clock_ = result.clock;
    for (auto& entrant : result.entrants) {
      if (entrant.failure) {
        bench_.record.add_trial(Purpose::final, *entrant.failure, bench_.runner.now());
        outcome_.rejected.push_back(*entrant.failure);
      } else {
        entrants_.push_back(std::move(entrant));
      }
    }
  }

  // By how each did against all others in the same rounds, which no drift between rounds affects.
  void rank() {
    const auto baseline = std::ranges::find_if(
        entrants_, [&](const Entrant& entrant) { return is_baseline(entrant); });
    const auto key = [&](const Entrant& entrant) {
      double score = 0;
      for (const auto& rival : entrants_) {
        score += std::log(paired_ratio(entrant.rounds_ms(), rival.rounds_ms()));
      }
      const bool improves =
          baseline == entrants_.end() || (beats(entrant.rounds_ms(), baseline->rounds_ms()) &&
                                          standing(entrant).time_ms < standing(*baseline).time_ms);
      return std::tuple(!improves, !is_baseline(entrant), score);
    };
    auto ranked = entrants_;
    std::ranges::stable_sort(ranked, {}, key);
    entrants_ = std::move(ranked);
  }

  std::vector<Entrant>::iterator first_restricted() {
    return std::ranges::find_if(entrants_, restriction_, &Entrant::configuration);
  }

  // The restricted set wins if it ties with the leader, so that all exports hold one set.
  void prefer_restricted() {
    const auto first = restriction_ ? first_restricted() : entrants_.end();
    if (first == entrants_.end() || is_baseline(*first) || is_baseline(entrants_.front())) return;
    const auto& leader = entrants_.front();
    const bool ties = !beats(leader.rounds_ms(), first->rounds_ms()) &&
                      paired_ratio(first->rounds_ms(), leader.rounds_ms()) < as_fast;
    if (ties || standing(*first).time_ms <= standing(leader).time_ms)
      std::rotate(entrants_.begin(), first, first + 1);
  }

  // Spare workers check the runners-up meanwhile, in case the first fails.
  void verify_until_one_passes() {
    const auto at_once =
        std::clamp<std::size_t>(static_cast<std::size_t>(bench_.runner.capacity()) /
                                    std::max<std::size_t>(rules_.checks.size(), 1),
                                1, most_verified_at_once);
    while (!entrants_.empty() && !passed_.contains(entrants_.front().configuration)) {
      std::vector batch{entrants_.front().configuration};
      const auto add = [&](const Entrant& entrant) {
        const auto& set = entrant.configuration;
        if (batch.size() < at_once && !passed_.contains(set) && std::ranges::count(batch, set) == 0)
          batch.push_back(set);
      };
      if (restriction_ && first_restricted() != entrants_.end()) add(*first_restricted());
      std::ranges::for_each(entrants_, add);
      verify_sets(batch);
    }
  }

  // The winner stands if the time runs out here.
  void verify_restricted() try {
    for (auto first = first_restricted(); first != entrants_.end(); first = first_restricted()) {
      if (is_baseline(*first) || passed_.contains(first->configuration)) {
        outcome_.restricted = standing(*first);
        return;
      }
      verify_sets({first->configuration});
    }
  } catch (const BudgetError&) {  // NOLINT(bugprone-empty-catch)
  }

  void verify_sets(const std::vector<Configuration>& sets) {
    for (const auto& verdict : verify(bench_.runner, rules_, sets)) {
      bench_.record.add_trial(Purpose::verification, verdict, bench_.runner.now());
      if (!is_failure(verdict.status)) {
        passed_[verdict.configuration] = verdict.errors;
        continue;
      }
      outcome_.rejected.push_back(verdict);
      std::erase_if(entrants_, [&](const Entrant& entrant) {
        return entrant.configuration == verdict.configuration;
      });
    }
  }

  JobContext bench_;
  const VerificationRules& rules_;
  const SetFilter& restriction_;
  std::vector<Entrant> entrants_;
  std::map<Configuration, std::vector<ObservedError>> passed_;
  Clock clock_ = Clock::device;
  FinalOutcome outcome_;
};

}  // namespace

FinalOutcome hold_final(JobContext bench, const VerificationRules& rules,
                        const std::vector<Configuration>& entrants, double race_deadline_s,
                        const SetFilter& restriction) {
  return Final(bench, rules, restriction).run(entrants, race_deadline_s);
}

}  // namespace tuner
