// Joins strategies, a runner and a store. A search can be run again with more budget, and goes on
// from where it stood.
//
// Each candidate is compiled once and timed at its part's shapes, so what a trial finds out serves
// every strategy. There is one for each part. Further ones follow the leaders: for the sets that a
// restriction allows, and for the shapes that each set of the dispatch table would get.
#pragma once

#include <deque>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tuner/job/leaderboard.hpp"
#include "tuner/job/search_requests.hpp"
#include "tuner/search/proposer.hpp"

namespace tuner {

struct SearchLimits {
  // On the runner's clock. It is asked again and again, as what must follow depends on the best.
  std::function<double()> deadline_s;
  std::optional<double> pause_s;  // from then on, only the trials in flight are finished
};

class Search {
 public:
  // The job must outlive this. The baseline is timed again now and then, to follow the device's
  // drift.
  Search(JobContext context, const Job& job, const Trial& baseline);

  // A set that passed its trial has failed a later check.
  void withdraw(const Contender& contender);

  StopReason run(const SearchLimits& limits);

  [[nodiscard]] const Tally& tally() const { return tally_; }
  [[nodiscard]] const Tally& tally(std::size_t part) const { return parts_[part].tally; }
  [[nodiscard]] const Leaderboard& leaderboard() const { return leaderboard_; }

  // Changes whenever the leaderboard does.
  [[nodiscard]] std::size_t version() const { return version_; }

  // The logarithm of the speed-up over the later half of the new trials.
  [[nodiscard]] double recent_gain() const;

  // Whether a part that is still open has had too few trials for that gain to mean anything.
  [[nodiscard]] bool is_shallow() const;

 private:
  using Candidate = std::pair<std::size_t, Point>;  // with its part

  // One strategy, and what it is after.
  struct Focus {
    Focus(Aim aim, const Space& space, std::unique_ptr<Strategy> strategy, double weight)
        : aim(std::move(aim)), space(space), proposer(std::move(strategy)), weight(weight) {}

    Aim aim;
    const Space& space;
    Proposer proposer;
    double weight;
    double spent = 0;  // for its weight; that which has spent least proposes next
    std::optional<Contender> leader;
  };

  struct Outcome {
    Point point;
    double cost = 1;  // of the trial
    std::optional<Contender> contender;
  };

  struct PartState {
    Tally tally;
    int begun = 0;
    PointSet met;  // tried here or stored, so that trials which others share are passed over
    std::vector<Outcome> outcomes;
  };

  [[nodiscard]] TrialStore& store_of(std::size_t part) const;
  [[nodiscard]] std::optional<Point> point_of(std::size_t part, const Trial& trial) const;
  void resume(std::size_t part);
  void listen();
  Focus& add_focus(Aim aim, const Space& space, double weight, std::vector<Point> starts = {});
  void follow_leaders();
  [[nodiscard]] std::optional<StopReason> reason_to_close(const Focus& focus) const;
  [[nodiscard]] std::optional<StopReason> reason_to_stop(const SearchLimits& limits) const;
  [[nodiscard]] std::optional<double> best_ms() const;
  [[nodiscard]] int proposals_ahead() const;
  bool submit_candidate();
  void submit(Candidate candidate, const Focus& focus);
  void read_drift(bool at_once);
  void complete(const Completion& completion);
  void complete_reading(const Trial& trial);
  bool is_barred(std::size_t part, const Trial& trial);
  void learn(const Candidate& candidate, const Trial& trial);
  void tell(Focus& focus, const Outcome& outcome) const;
  void find_leaders();

  JobContext context_;
  const Job& job_;
  Trial baseline_;
  Limits limits_;
  Leaderboard leaderboard_;
  SearchRequests requests_;
  std::size_t version_ = 0;
  std::vector<PartState> parts_;
  std::list<Focus> focuses_;  // each part's own come first
  int next_follow_up_ = 0;    // in trials
  std::set<std::string> noted_exclusions_;
  Tally tally_;
  std::vector<double> best_so_far_ms_;  // after each new trial, once there is a best

  std::deque<Candidate> again_;  // these go first: stored failures, and what a deadline cut off
  std::map<Ticket, Candidate> candidates_;  // in flight
  std::map<Ticket, Candidate> retimings_;
  std::optional<Ticket> reading_;
  double next_reading_s_ = 0;
  double next_listening_s_ = 0;
};

}  // namespace tuner
