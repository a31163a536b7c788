// Joins a strategy, a runner and a record. A search can be run again with more budget, and goes on
// from where it stood.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "tuner/measure/drift.hpp"
#include "tuner/observer.hpp"
#include "tuner/record.hpp"
#include "tuner/runner.hpp"
#include "tuner/search/proposer.hpp"

namespace tuner {

// What a job works with.
struct Workbench {
  Runner& runner;
  Record& record;
  Observer& observer;
};

// A configuration that gave the right result.
struct Contender {
  Point point;
  double time_ms = 0;
  double call_ms = 0;  // on the host's clock
  double build_s = 0;
  std::size_t epoch = 0;
};

struct Allowance {
  // On the runner's clock. It is asked again and again, as what must follow depends on the best.
  std::function<double()> deadline_s;
  std::optional<int> evaluations;  // new trials over the search's whole life
  bool may_stop_early = false;
};

class Search {
 public:
  // Candidates are tried as `prototype` describes. The baseline is timed again now and then, to
  // follow the device's drift.
  Search(Workbench bench, const Space& space, std::unique_ptr<Strategy> strategy, Request prototype,
         const Trial& baseline, bool retry_failed);

  StopReason run(const Allowance& allowance);

  [[nodiscard]] const Tally& tally() const { return tally_; }
  [[nodiscard]] const std::optional<Contender>& best() const { return best_; }

  // The most promising first.
  [[nodiscard]] std::vector<Contender> ranking() const;

 private:
  void resume(bool retry_failed);
  [[nodiscard]] std::optional<StopReason> reason_to_stop(const Allowance& allowance) const;
  bool submit_candidate();
  void read_drift_when_due();
  void complete(const Completion& completion);
  void learn(const Point& point, const Trial& trial);

  Workbench bench_;
  const Space& space_;
  Proposer proposer_;
  Request prototype_;
  std::deque<Point> again_;  // these go first: stored failures, and what a deadline cut off
  std::map<Ticket, Point> in_flight_;
  std::vector<Contender> contenders_;
  std::optional<Contender> best_;
  std::optional<double> best_ms_;  // the baseline included, corrected for drift
  Tally tally_;

  Configuration baseline_;
  std::optional<Drift> drift_;  // absent if the baseline failed
  std::optional<Ticket> drift_ticket_;
  double next_drift_reading_s_ = 0;
};

}  // namespace tuner
