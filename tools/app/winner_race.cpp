#include "tools/app/winner_race.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "kernels/spaces.hpp"
#include "tuner/measure/race.hpp"

namespace tuner::app {
namespace {

constexpr double race_s = 10;

// A set that suits another device can be very slow on this one.
constexpr Limits generous_limits{.build_s = 120, .run_s = 60};

// An imported set may lack parameters, or have some that this release does not know.
Configuration completed(const Configuration& current, const Configuration& winner) {
  auto set = overlay(current, winner);
  std::erase_if(set, [&](const auto& parameter) { return !current.contains(parameter.first); });
  return set;
}

}  // namespace

WinnerRace race_winners(Session& session, db::Database& database,
                        const std::vector<Configuration>& winners) {
  const auto& subject = session.subject();
  const auto& current = session.installation().current;
  std::map<Configuration, Trial> trials{{current, {}}};
  for (const auto& winner : winners) trials[completed(current, winner)];

  db::RunRecord record(database, {.command = "compare", .subject = subject});
  std::vector<Request> requests;
  for (auto& [set, trial] : trials) {
    if (const auto refused = kernels::refusal(subject.problem, subject.device, set)) {
      trial = *refused;
    } else {
      record.note_launch(set);
      requests.push_back({.problem = subject.problem,
                          .configuration = set,
                          .shapes = {{}},
                          .limits = generous_limits});
    }
  }
  const auto result = race(session.pool(), requests, {.deadline_s = session.pool().now() + race_s});
  double least_ms = HUGE_VAL;
  auto clock = Clock::device;
  for (const auto& [set, failure, shapes] : result.entrants) {
    trials[set] =
        failure ? *failure
                : Trial{.configuration = set, .measurements = {{.samples = shapes[0].samples}}};
    if (failure) continue;
    clock = shapes[0].clock;
    least_ms = std::min(least_ms, median_ms(shapes[0].samples, clock));
  }
  for (const auto& [set, trial] : trials)
    record.add_trial(Purpose::final, trial, session.pool().now());

  const auto timing = [&](const Configuration& set) {
    const auto& trial = trials.at(set);
    if (is_failure(trial.status))
      return RaceTiming{.failure = std::string(to_text(trial.status)) + ": " + trial.cause};
    const double time_ms = median_ms(trial.measurements.front().samples, clock);
    return RaceTiming{time_ms, time_ms / least_ms};
  };
  WinnerRace outcome{subject.device, timing(current)};
  for (const auto& winner : winners) outcome.timings.push_back(timing(completed(current, winner)));
  return outcome;
}

Retiming time_again(Session& session, const Configuration& set, const StoredTiming& stored) {
  const Domain domain{stored.shapes};
  const auto& current = session.installation().current;
  std::vector<Request> requests;
  for (const auto& each : std::set{set, current}) {
    requests.push_back({.problem = session.subject().problem,
                        .configuration = each,
                        .shapes = domain.at(domain.all()),
                        .limits = generous_limits});
  }
  RaceRules rules{
      .deadline_s = session.pool().now() + race_s, .max_rounds = 7, .clock = stored.clock};
  if (domain.size() > 1) {
    rules.plan = plan_for_many_shapes;
    rules.has_many_shapes = true;
  }
  Retiming again{stored};
  for (const auto& [entrant, failure, shapes] : race(session.pool(), requests, rules).entrants) {
    if (entrant == set) again.failure = failure;
    if (failure) continue;
    double sum_ms = 0;
    for (const auto i : domain.all())
      sum_ms += domain.shapes[i].weight * median_ms(shapes[i].samples, shapes[i].clock);
    if (entrant == set) again.time_ms = sum_ms;
    if (entrant == current) again.baseline_ms = sum_ms;
  }
  return again;
}

}  // namespace tuner::app
