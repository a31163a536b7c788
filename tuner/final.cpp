#include "tuner/final.hpp"

#include <algorithm>
#include <cmath>

#include "tuner/measure/race.hpp"

namespace tuner {
namespace {

constexpr std::size_t most_verified_at_once = 3;

class Final {
 public:
  Final(Workbench bench, const VerificationRules& rules) : bench_(bench), rules_(rules) {}

  FinalOutcome run(const std::vector<Configuration>& entrants, double race_deadline_s) && {
    bench_.observer.stage("timing the finalists");
    time(entrants, race_deadline_s);
    rank();
    std::vector<Standing> standings;
    for (const auto& entrant : field_) standings.push_back(standing(entrant));
    bench_.record.add_final(standings);

    bench_.observer.stage("verifying");
    verify_until_one_passes();
    for (const auto& entrant : field_) {
      if (is_baseline(entrant)) outcome_.baseline = standing(entrant);
      if (&entrant == &field_.front()) {
        outcome_.winner = standing(entrant);
      } else if (!beats(field_.front().rounds_ms, entrant.rounds_ms)) {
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
        field_.push_back(std::move(entrant));
      }
    }
  }

  // By how each did against all others in the same rounds, which no drift between rounds affects.
  void rank() {
    const auto baseline =
        std::ranges::find_if(field_, [&](const Entrant& entrant) { return is_baseline(entrant); });
    const auto key = [&](const Entrant& entrant) {
      double score = 0;
      for (const auto& rival : field_) {
        score += std::log(paired_ratio(entrant.rounds_ms, rival.rounds_ms));
      }
      const bool improves =
          baseline == field_.end() || (beats(entrant.rounds_ms, baseline->rounds_ms) &&
                                       standing(entrant).time_ms < standing(*baseline).time_ms);
      return std::tuple(!improves, !is_baseline(entrant), score);
    };
    auto ranked = field_;
    std::ranges::stable_sort(ranked, {}, key);
    field_ = std::move(ranked);
  }

  // Spare workers check the runners-up meanwhile, in case the first fails.
  void verify_until_one_passes() {
    const auto at_once =
        std::clamp<std::size_t>(static_cast<std::size_t>(bench_.runner.capacity()) /
                                    std::max<std::size_t>(rules_.checks.size(), 1),
                                1, most_verified_at_once);
    for (bool passed = false; !passed && !field_.empty();) {
      std::vector<Configuration> batch;
      for (std::size_t i = 0; i < std::min(at_once, field_.size()); ++i) {
        batch.push_back(field_[i].configuration);
      }
      for (const auto& verdict : verify(bench_.runner, rules_, batch)) {
        bench_.record.add_trial(Purpose::verification, verdict, bench_.runner.now());
        if (!is_failure(verdict.status)) {
          passed = true;
          continue;
        }
        outcome_.rejected.push_back(verdict);
        std::erase_if(field_, [&](const Entrant& entrant) {
          return entrant.configuration == verdict.configuration;
        });
      }
    }
  }

  Workbench bench_;
  const VerificationRules& rules_;
  std::vector<Entrant> field_;
  Clock clock_ = Clock::device;
  FinalOutcome outcome_;
};

}  // namespace

FinalOutcome hold_final(Workbench bench, const VerificationRules& rules,
                        const std::vector<Configuration>& entrants, double race_deadline_s) {
  return Final(bench, rules).run(entrants, race_deadline_s);
}

}  // namespace tuner
