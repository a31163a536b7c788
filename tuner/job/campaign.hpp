// Several jobs on one budget.
//
// Each first gets a part of its share. What is left goes, a slice at a time, to the searches that
// have had too few trials to be judged, and then to the one that has gained most of late for the
// time that it has had. The least promising are concluded first, so that the time which their
// checks did not need goes to the others too.
#pragma once

#include <optional>
#include <vector>

#include "tuner/core/error.hpp"
#include "tuner/job/runner.hpp"

namespace tuner {

struct Outlook {
  double recent_gain = 0;  // see Search::recent_gain
  double trial_s = 0;
  double reserve_s = 0;     // for its conclusion
  bool is_shallow = false;  // see Search::is_shallow
};

// A job as a campaign sees it. Times are on the runner's clock, and infinite without a budget. A
// deadline is that of the job's end, with its conclusion.
class ScheduledJob {
 public:
  virtual ~ScheduledJob() = default;

  [[nodiscard]] virtual double weight() const = 0;  // its share, if no search gains anything
  [[nodiscard]] virtual bool needs_the_others() const = 0;  // it then begins when they have ended

  virtual void begin(double share_s, double deadline_s) = 0;
  virtual bool search(double deadline_s, std::optional<double> pause_s) = 0;  // wants more time?
  [[nodiscard]] virtual Outlook outlook() const = 0;
  virtual void conclude(double deadline_s) = 0;

  // One of the above has thrown this. Nothing more is asked of the job.
  virtual void give_up(const JobError& error) = 0;
};

// If time is short, those that come first in `jobs` get it.
void run_campaign(const Runner& clock, const std::vector<ScheduledJob*>& jobs, double deadline_s);

}  // namespace tuner
