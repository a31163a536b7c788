#include "tuner/measure/race.hpp"

#include <algorithm>
#include <cmath>
#include <set>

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
    for (std::size_t i = 0; i < requests_.size(); ++i) {
      requests_[i].plan = rules.plan;
      requests_[i].plan.is_metered = rules.objective.is_metered();
      result_.entrants.push_back({.configuration = requests_[i].configuration});
      result_.entrants[i].shapes.resize(requests_[i].shapes.size());
      running_.push_back(i);
    }
  }

  RaceResult run() && {
    build_side_by_side();
    double round_s = 0;
    for (int round = rules_.has_many_shapes ? 1 : 0; round < rules_.max_rounds && !running_.empty();
         ++round) {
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
  // Further shapes may launch further kernels, so with several this is everyone's first round.
  void build_side_by_side() {
    auto unbuilt = running_;
    if (!rules_.has_many_shapes)
      std::erase_if(unbuilt, [&](std::size_t i) { return runner_.has_built(requests_[i]); });
    std::vector<Request> builds;
    // With one shape these runs only build, so they need not wait for the meter.
    for (const auto i : unbuilt)
      builds.emplace_back(requests_[i]).plan.is_metered &= rules_.has_many_shapes;
    const auto trials = run_all(runner_, builds);
    for (std::size_t j = 0; j < trials.size(); ++j) {
      if (is_failure(trials[j].status)) {
        disqualify(unbuilt[j], trials[j]);
      } else if (rules_.has_many_shapes) {
        add_turn(unbuilt[j], trials[j].measurements);
        requests_[unbuilt[j]].plan.is_checked = false;
      }
    }
    add_up();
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
    add_up();
  }

  void add_up() {
    for (std::size_t i = 0; i < turns_.size(); ++i) {
      for (std::size_t shape = 0; shape < requests_[i].shapes.size(); ++shape) {
        auto& timing = result_.entrants[i].shapes[shape];
        timing.clock = untrusted_.contains(requests_[i].shapes[shape]) ? Clock::host : rules_.clock;
        timing.rounds.clear();  // the clock may have changed
        std::vector<double> energies;
        for (const auto& turn : turns_[i]) {
          timing.rounds.push_back(rules_.objective.cost(turn.at(shape), timing.clock));
          energies.push_back(value_or(turn.at(shape).metrics, energy_metric, 0.0));
        }
        if (!rules_.objective.is_metered() || energies.size() < 2) continue;
        const auto [mean, error] = mean_with_error(energies);
        timing.metrics[energy_metric] = mean;
        timing.metrics[energy_error_metric] = error;
      }
    }
  }

  void add_turn(std::size_t i, const std::vector<Measurement>& turn) {
    for (std::size_t shape = 0; shape < turn.size(); ++shape) {
      const auto& [at, samples, metrics] = turn[shape];
      if (trusted_clock(samples) == Clock::host) untrusted_.insert(at);
      auto& timing = result_.entrants[i].shapes.at(shape);
      std::ranges::copy(samples, std::back_inserter(timing.samples));
      timing.metrics = metrics;
    }
    turns_[i].push_back(turn);
  }

  void disqualify(std::size_t i, const Trial& trial) {
    result_.entrants[i].failure = trial;
    std::erase(running_, i);
  }

  // Under noise each can be far behind another, in a circle. Then all stay.
  void drop_stragglers() {
    if (rules_.has_many_shapes) return;
    auto ahead = running_;
    std::erase_if(ahead, [&](std::size_t i) {
      const auto& own = result_.entrants[i].shapes.front().rounds;
      return std::ranges::any_of(running_, [&](std::size_t j) {
        const auto& rival = result_.entrants[j].shapes.front().rounds;
        return beats(rival, own) && paired_ratio(own, rival) > far_behind;
      });
    });
    if (!ahead.empty()) running_ = std::move(ahead);
  }

  Runner& runner_;
  std::vector<Request> requests_;
  RaceRules rules_;
  std::vector<std::vector<std::vector<Measurement>>> turns_;  // by entrant, round and shape
  std::vector<std::size_t> running_;
  std::set<Shape> untrusted_;  // at which some events were implausible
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

double turn_of_many_s(const std::vector<double>& calls_ms) {
  const auto& plan = plan_for_many_shapes;
  double ms = 0;
  for (const double call_ms : calls_ms) {
    if (!std::isfinite(call_ms)) continue;
    ms += call_ms + (call_ms > plan.time_ms ? 0 : std::min(plan.max_runs * call_ms, plan.time_ms));
  }
  return ms / 1000 + turn_overhead_s;
}

}  // namespace tuner
