#include "tuner/measure/race.hpp"

#include <algorithm>

namespace tuner {
namespace {

// Long enough for a GPU to be back at full speed after another process's turn. A call longer than
// this runs once per turn.
constexpr SamplingPlan turn_plan{
    .settled_runs = 10, .max_runs = 20, .time_ms = 12, .warm_up_ms = 4};
constexpr double turn_overhead_s = 0.005;
constexpr double reset_and_check = 1.3;  // in checks

// Once it has lost the minimum of rounds by this factor, an entrant is not worth more turns.
constexpr double far_behind = 1.3;

class Race {
 public:
  Race(Runner& runner, std::vector<Request> requests, const RaceRules& rules)
      : runner_(runner), requests_(std::move(requests)), rules_(rules), turns_(requests_.size()) {
    result_.clock = rules.clock;
    for (std::size_t i = 0; i < requests_.size(); ++i) {
      requests_[i].plan = turn_plan;
      result_.entrants.push_back({.configuration = requests_[i].configuration});
      running_.push_back(i);
    }
  }

  RaceResult run() && {
    build_side_by_side();
    double round_s = 0;
    for (int round = 0; round < rules_.max_rounds && !running_.empty(); ++round) {
      if (round >= rules_.min_rounds) {
        drop_stragglers();
        if (runner_.now() + round_s > rules_.deadline_s) break;
      }
      const double began = runner_.now();
      run_round();
      round_s = runner_.now() - began;
    }
    return std::move(result_);
  }

 private:
  void build_side_by_side() {
    auto unbuilt = running_;
    std::erase_if(unbuilt, [&](std::size_t i) { return runner_.has_built(requests_[i]); });
    std::vector<Request> builds;
    for (const auto i : unbuilt) builds.push_back(requests_[i]);
    const auto trials = run_all(runner_, builds);
    for (std::size_t j = 0; j < trials.size(); ++j) {
      if (is_failure(trials[j].status)) disqualify(unbuilt[j], trials[j]);
    }
  }

  void run_round() {
    // Nobody always follows the same entrant.
    std::ranges::rotate(running_, running_.begin() + 1);
    for (const auto i : std::vector(running_)) {
      const auto trial = run_all(runner_, {requests_[i]}).front();
      if (is_failure(trial.status)) {
        disqualify(i, trial);
      } else {
        add_turn(i, trial.measurements.front());
      }
    }
    for (std::size_t i = 0; i < turns_.size(); ++i) {
      auto& rounds_ms = result_.entrants[i].rounds_ms;
      rounds_ms.clear();
      for (const auto& turn : turns_[i]) rounds_ms.push_back(median_ms(turn, result_.clock));
    }
  }

  void add_turn(std::size_t i, const Measurement& turn) {
    if (trusted_clock(turn.samples) == Clock::host) result_.clock = Clock::host;
    auto& entrant = result_.entrants[i];
    entrant.samples.insert(entrant.samples.end(), turn.samples.begin(), turn.samples.end());
    entrant.scratch_bytes = turn.scratch_bytes;
    turns_[i].push_back(turn.samples);
  }

  void disqualify(std::size_t i, const Trial& trial) {
    result_.entrants[i].failure = trial;
    std::erase(running_, i);
  }

  void drop_stragglers() {
    const auto field = running_;
    std::erase_if(running_, [&](std::size_t i) {
      const auto& own = result_.entrants[i].rounds_ms;
      return std::ranges::any_of(field, [&](std::size_t j) {
        const auto& rival = result_.entrants[j].rounds_ms;
        return beats(rival, own) && paired_ratio(own, rival) > far_behind;
      });
    });
  }

  Runner& runner_;
  std::vector<Request> requests_;
  RaceRules rules_;
  std::vector<std::vector<std::vector<Sample>>> turns_;  // by entrant and round
  std::vector<std::size_t> running_;
  RaceResult result_;
};

}  // namespace

RaceResult race(Runner& runner, std::vector<Request> requests, const RaceRules& rules) {
  return Race(runner, std::move(requests), rules).run();
}

double turn_s(double call_ms, double check_s) {
  return std::max(call_ms, turn_plan.time_ms) / 1000 + reset_and_check * check_s + turn_overhead_s;
}

}  // namespace tuner
