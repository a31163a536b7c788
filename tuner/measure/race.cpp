#include "tuner/measure/race.hpp"

#include <algorithm>

namespace tuner {
namespace {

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
      requests_[i].plan = rules.plan;
      result_.entrants.push_back({.configuration = requests_[i].configuration});
      result_.entrants[i].rounds_by_shape.resize(requests_[i].shapes.size());
      running_.push_back(i);
    }
  }

  RaceResult run() && {
    build_side_by_side();
    double round_s = 0;
    for (int round = 0; round < rules_.max_rounds && !running_.empty(); ++round) {
      if (round >= rules_.min_rounds) {
        drop_stragglers();
        if (runner_.now() + (1 + rules_.spare_rounds) * round_s > rules_.deadline_s) break;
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
        add_turn(i, trial.measurements);
      }
    }
    for (std::size_t i = 0; i < turns_.size(); ++i) {
      auto& by_shape = result_.entrants[i].rounds_by_shape;
      for (std::size_t shape = 0; shape < by_shape.size(); ++shape) {
        by_shape[shape].clear();  // the clock may have changed
        for (const auto& turn : turns_[i])
          by_shape[shape].push_back(median_ms(turn.at(shape).samples, result_.clock));
      }
    }
  }

  void add_turn(std::size_t i, const std::vector<Measurement>& turn) {
    for (const auto& measurement : turn) {
      if (trusted_clock(measurement.samples) == Clock::host) result_.clock = Clock::host;
    }
    auto& entrant = result_.entrants[i];
    std::ranges::copy(turn.front().samples, std::back_inserter(entrant.samples));
    entrant.scratch_bytes = turn.front().scratch_bytes;
    turns_[i].push_back(turn);
  }

  void disqualify(std::size_t i, const Trial& trial) {
    result_.entrants[i].failure = trial;
    std::erase(running_, i);
  }

  // With several shapes, one that is far behind at some may still be the best at another.
  void drop_stragglers() {
    const auto field = running_;
    if (std::ranges::any_of(field, [&](std::size_t i) { return requests_[i].shapes.size() > 1; }))
      return;
    std::erase_if(running_, [&](std::size_t i) {
      const auto& own = result_.entrants[i].rounds_ms();
      return std::ranges::any_of(field, [&](std::size_t j) {
        const auto& rival = result_.entrants[j].rounds_ms();
        return beats(rival, own) && paired_ratio(own, rival) > far_behind;
      });
    });
  }

  Runner& runner_;
  std::vector<Request> requests_;
  RaceRules rules_;
  std::vector<std::vector<std::vector<Measurement>>> turns_;  // by entrant, round and shape
  std::vector<std::size_t> running_;
  RaceResult result_;
};

}  // namespace

RaceResult race(Runner& runner, std::vector<Request> requests, const RaceRules& rules) {
  return Race(runner, std::move(requests), rules).run();
}

double turn_s(double call_ms, double check_s) {
  return std::max(call_ms, RaceRules{}.plan.time_ms) / 1000 + reset_and_check * check_s +
         turn_overhead_s;
}

}  // namespace tuner
