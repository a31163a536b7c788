// Joins a strategy, a runner and a record. A search can be run again with more budget, and goes on
// from where it stood.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tuner/job/leaderboard.hpp"
#include "tuner/job/observer.hpp"
#include "tuner/job/runner.hpp"
#include "tuner/job/trial_store.hpp"
#include "tuner/search/proposer.hpp"

namespace tuner {

// What a job works with.
struct JobContext {
  Runner& runner;
  TrialStore& record;
  Observer& observer;
};

struct SearchLimits {
  // On the runner's clock. It is asked again and again, as what must follow depends on the best.
  std::function<double()> deadline_s;
  std::optional<double> pause_s;   // from then on, only the trials in flight are finished
  std::optional<int> evaluations;  // new trials over the search's whole life
  bool may_stop_early = false;
  bool is_restricted = false;  // to the space that was given to Search::restrict_to
};

// Why a set may not win however fast it is, such as a known fault; empty if it may.
using Exclusion = std::function<std::string(const Configuration&)>;

class Search {
 public:
  // Candidates are tried as `prototype` describes. The baseline is timed again now and then, to
  // follow the device's drift. The first shape ranks; any others are guards (see Job::guards).
  Search(JobContext bench, const Space& space, std::unique_ptr<Strategy> strategy,
         Request prototype, const Trial& baseline, Exclusion exclusion, bool retry_failed);

  // A part of the space, and a strategy for it, which hears of all trials within that part.
  void restrict_to(const Space& part, std::unique_ptr<Strategy> strategy);

  // A set that passed its trial has failed a later check.
  void withdraw(const Point& point);

  StopReason run(const SearchLimits& allowance);

  [[nodiscard]] const Tally& tally() const { return tally_; }
  [[nodiscard]] const Leaderboard& leaderboard() const { return leaderboard_; }

  // The logarithm of the speed-up over the later half of the new trials.
  [[nodiscard]] double recent_gain() const;

 private:
  struct Restricted {
    Restricted(const Space& space, std::unique_ptr<Strategy> strategy)
        : space(space), proposer(std::move(strategy)) {}

    const Space& space;
    Proposer proposer;
    std::optional<double> best_ms;
  };

  void resume(bool retry_failed);
  void listen();
  [[nodiscard]] bool lacks_guards(const Trial& trial) const;
  [[nodiscard]] std::optional<StopReason> reason_to_stop(const SearchLimits& allowance) const;
  [[nodiscard]] std::optional<double> best_ms() const;
  [[nodiscard]] double loss_at_guards(const Trial& trial) const;
  [[nodiscard]] Request request_for(const Configuration& configuration) const;
  std::optional<Point> next_point(bool is_restricted);
  bool submit_candidate(bool is_restricted);
  void read_drift(bool at_once);
  void complete(const Completion& completion);
  void complete_reading(const Trial& trial);
  bool is_barred(const Configuration& configuration);
  void learn(const Point& point, const Trial& trial);
  void tell_restricted(const Point& point, const Observation& observation);

  JobContext bench_;
  const Space& space_;
  Proposer proposer_;
  std::optional<Restricted> restricted_;
  std::vector<std::pair<Point, Observation>> observations_;
  Request prototype_;
  Trial baseline_;
  Exclusion exclusion_;
  std::set<std::string> noted_exclusions_;
  Leaderboard leaderboard_;
  Tally tally_;
  std::vector<double> best_so_far_ms_;  // after each new trial, once there is a best

  std::deque<Point> again_;  // these go first: stored failures, and what a deadline cut off
  std::map<Ticket, Point> candidates_;  // in flight
  std::map<Ticket, Point> retimings_;
  std::optional<Ticket> reading_;
  double next_reading_s_ = 0;
  double next_listening_s_ = 0;
  PointSet met_;  // tried here or stored, so that trials which others share of them are passed over
};

}  // namespace tuner
