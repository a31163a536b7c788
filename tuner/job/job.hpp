// What is to be tuned, over which shapes, and what a result must pass. Only `problem`, `baseline`
// and a part are needed: the rest describes one kernel at one size unless it is changed.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tuner/job/domain.hpp"
#include "tuner/job/observer.hpp"
#include "tuner/job/trial_store.hpp"
#include "tuner/job/verification.hpp"
#include "tuner/measure/race.hpp"
#include "tuner/search/strategy.hpp"

namespace tuner {

// What a job works with.
struct JobContext {
  Runner& runner;
  TrialStore& store;
  Observer& observer;
};

using SetFilter = std::function<bool(const Configuration&)>;

// Why a set may not win however fast it is, such as a known fault; empty if it may.
using Exclusion = std::function<std::string(const Configuration&)>;

// Given a space, and points in it that are worth trying first.
using MakeStrategy = std::function<std::unique_ptr<Strategy>(const Space&, std::vector<Point>)>;

// What a piece of work takes, in units that the job measures as it goes.
struct Effort {
  double builds = 0;         // like those of a trial
  double turns = 0;          // of the baseline in a race
  double builds_beside = 0;  // which other workers can take on meanwhile
};

// Some users of a result can take only some of a space's sets. They get a winner of their own.
struct Restriction {
  SetFilter allows;
  std::shared_ptr<const Space> space;  // the part's own, less what is not allowed
  Indices shapes;                      // that these users give it; if empty, the part's aim
  double weight = 0.18;                // beside 1 for the search of the whole space
};

// One kernel's parameters. Where a call launches several kernels, or one of several, a job has a
// part for each. A trial then changes one part of the job's base.
struct Part {
  const Space* space = nullptr;
  MakeStrategy make_strategy;
  TrialStore* store = nullptr;  // for its trials, if not the job's
  Exclusion exclusion = [](const Configuration&) { return std::string(); };
  std::optional<Restriction> restriction;

  std::string prefix;   // of its parameters' names in a whole set
  Configuration fixed;  // what else its sets have. Parts that differ in this exclude each other.

  // Of a part that only helps another: the other's values in its trials, in place of the base's.
  Configuration beside;

  Indices shapes;               // that its parameters affect
  Indices sample;               // of those, the ones that a trial times; the others are estimated
  Indices aim;                  // of those, the ones that its best single set is for
  bool starts_at_first = true;  // a trial begins at sample[0]; else at a typical one of its aim

  int uncut_trials = 0;  // its first ones, since a starting point may suit only some of the shapes
  double weight = 1;     // its share of the search
  std::optional<int> evaluations;
  double builds_in_final = 0;  // for the shapes that a trial passes over
  Effort verification;         // of its best single set, beyond building and running that

  // Makes it a part that affects all shapes.
  void cover(const Domain& domain);
};

// That a set is right: wherever a single winner may go, or else in a table that gives it `shapes`.
struct Claim {
  Configuration set;
  bool is_single = true;
  Indices shapes;  // at which it beats the baseline
};

// One that has come through the race of a final. Its lists follow the domain's shapes, and are
// empty for a shape that it cannot serve.
struct Finalist {
  Entrant entrant;
  Costs costs;  // the median of the rounds
  Indices gains;
  Indices losses;  // both against the baseline, and beyond the noise

  [[nodiscard]] const Configuration& set() const { return entrant.configuration; }
};

struct Job {
  Problem problem;
  Configuration baseline;
  Configuration base;  // what the parts change; if empty, the baseline
  Domain domain;
  std::vector<Part> parts;
  std::function<bool(const Configuration&, std::size_t shape)> can_serve = [](auto&&...) {
    return true;
  };
  Indices must_not_lose;  // shapes at which the single winner may not lose to the baseline
  int most_sets = 1;      // of the dispatch table

  // See Request::checked_shapes.
  std::function<std::vector<Shape>(const Configuration&)> trial_checks = [](const Configuration&) {
    return std::vector<Shape>();
  };
  std::vector<Configuration> extra_finalists;  // entrants of the final, however the search went
  std::function<std::vector<Check>(const Claim&)> checks = [](const Claim&) {
    return std::vector<Check>();
  };

  // If no one set is the single winner, this names the sets that together are. It is given the
  // finalists that are left and the sets of the table, and is asked again whenever one fails.
  std::function<std::vector<Configuration>(const std::vector<Finalist>&,
                                           const std::vector<Configuration>&)>
      choose_singles;

  // The checks see more than a trial does. So the leader meets them during the search too, lest a
  // wrong one draw the search after it, and so does the baseline if a table may hold it.
  bool verifies_leaders = false;

  double baseline_builds = 1;  // how many trials' compiles the baseline's is worth
  Effort table_check;          // of a set that is only in the table
  Effort afterwards;           // what the caller will need of the budget, with the winner in hand

  std::optional<double> budget_s;  // or its share of one; sets the limits, and the final's length
  bool may_overrun = false;        // rather than refuse a budget that is too short
  std::optional<int> evaluations;  // of all parts together
  std::optional<int> runs;         // per candidate, instead of as many as it takes to settle
  bool may_stop_early = false;
  bool retry_failed = false;

  [[nodiscard]] bool verifies_baseline() const { return verifies_leaders && domain.size() > 1; }

  // The whole set that a trial of these values of a part has.
  [[nodiscard]] Configuration set_of(const Part& part, const Configuration& values) const;

  // Whether the sets differ only in parts that do not affect the shape.
  [[nodiscard]] bool is_alike_at(const Configuration& set, const Configuration& other,
                                 std::size_t shape) const;

  [[nodiscard]] bool is_excluded(const Configuration& set) const;  // by any part

  // For the shapes among these that the set can serve.
  [[nodiscard]] Indices served(const Configuration& set, Indices shapes) const;
  [[nodiscard]] Request request(const Configuration& set, const Indices& shapes) const;

  // If it has several shapes, that for them; else `for_one`. A program's calls take turns, and so
  // push each other's data out of the caches.
  [[nodiscard]] SamplingPlan plan(const SamplingPlan& for_one) const;
};

// A part that is timed at all the shapes that anything is fitted to, and where it must not lose.
Part whole_part(const Job& job, const Space& space, MakeStrategy make_strategy);

// The values that a whole set has for a part's parameters.
Configuration values_in(const Configuration& set, const Part& part);

}  // namespace tuner
