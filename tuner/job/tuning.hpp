// One problem from start to end: baseline, search, final, verification.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tuner/core/result.hpp"
#include "tuner/job/final.hpp"
#include "tuner/job/search.hpp"
#include "tuner/job/verification.hpp"

namespace tuner {

// What a piece of work takes, in units that the job measures as it goes.
struct Effort {
  double builds = 0;         // of a reduced program
  double turns = 0;          // of the baseline in a race
  double builds_beside = 0;  // which other workers can take on meanwhile
};

// Some users of a result can take only a part of the space. They get a winner of their own.
struct Restriction {
  SetFilter allows;
  std::shared_ptr<const Space> space;  // the job's own, less what is not allowed

  // Given the points of that space which lie nearest to the leaders.
  std::function<std::unique_ptr<Strategy>(std::vector<Point>)> make_strategy;
};

struct Job {
  Problem problem;
  Configuration baseline;
  // Shapes at which a winner may not be clearly slower than the baseline. Each trial times them
  // too.
  std::vector<Shape> guards;
  std::vector<Shape> trial_checks;             // see Request::checked_shapes
  std::vector<Configuration> extra_finalists;  // entrants of the final, however the search went
  std::vector<Check> checks;

  // The checks see more than a trial does. So the leader meets them during the search too, lest a
  // wrong one draw the search after it.
  bool verifies_leaders = false;

  Effort verification;  // beyond building and running the winner itself
  Effort afterwards;    // what the caller will need of the budget, with the winner in hand

  Exclusion exclusion = [](const Configuration&) { return std::string(); };

  std::optional<Restriction> restriction;

  std::optional<double> budget_s;  // or its share of one; sets the limits, and the final's length
  std::optional<int> evaluations;
  std::optional<int> runs;  // per candidate, instead of as many as it takes to settle
  bool may_stop_early = false;
  bool retry_failed = false;
};

// Deadlines are on the runner's clock, and are those of the whole job, with its checks.
class Tuning {
 public:
  // Times the baseline. Throws BudgetError if the checks could not end by the deadline.
  Tuning(JobContext bench, Job job, const Space& space, std::unique_ptr<Strategy> strategy,
         double deadline_s);

  // Returns whether it stopped for lack of time. It can be called again.
  bool search(double deadline_s, std::optional<double> pause_s = std::nullopt);

  [[nodiscard]] double recent_gain() const { return search_->recent_gain(); }
  [[nodiscard]] double trial_s() const;    // what one usually takes a worker
  [[nodiscard]] double reserve_s() const;  // what must be left for conclude() and the afterwards

  // Throws JobError if nothing passes the checks.
  TuningResult conclude(double deadline_s);

 private:
  [[nodiscard]] std::vector<Shape> timed_shapes() const;
  void time_baseline();
  void require_time(double deadline_s) const;
  [[nodiscard]] double needed_s(int trials) const;
  [[nodiscard]] VerificationRules verification_rules() const;
  bool withdraw_wrong_leaders();
  void search_restricted(double deadline_s);
  [[nodiscard]] bool needs_second_winner() const;
  [[nodiscard]] double restricted_search_s() const;
  [[nodiscard]] double verification_s() const;
  [[nodiscard]] double usual_build_s() const;
  [[nodiscard]] double turn_s(double call_ms) const;
  [[nodiscard]] double seconds(const Effort& effort) const;
  [[nodiscard]] std::optional<Contender> leader() const;
  [[nodiscard]] double closing_s() const;
  [[nodiscard]] double shortest_race_s() const;
  [[nodiscard]] double race_s(double share) const;
  [[nodiscard]] std::deque<Contender> eligible() const;
  std::vector<Configuration> take_finalists(std::deque<Contender>& ranking, double time_s) const;
  [[nodiscard]] std::vector<Configuration> restricted_finalists() const;
  void take_note(const FinalOutcome& outcome);
  [[nodiscard]] std::string why_nothing_won() const;

  JobContext bench_;
  Job job_;
  const Space& space_;
  Trial baseline_;
  double baseline_call_ms_ = 0;
  double search_began_s_ = 0;
  double next_verification_s_ = 0;  // of the leader
  std::optional<Configuration> verified_leader_;
  std::optional<Search> search_;
  TuningResult result_;
};

}  // namespace tuner
