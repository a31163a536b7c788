// One job from start to end: baseline, search, final, verification.
#pragma once

#include <optional>
#include <string>

#include "tuner/core/result.hpp"
#include "tuner/job/final.hpp"
#include "tuner/job/finalists.hpp"

namespace tuner {

// Deadlines are on the runner's clock, and are those of the whole job, with its checks.
class Tuning {
 public:
  // Times the baseline. Throws BudgetError if the checks could not end by the deadline.
  Tuning(JobContext context, Job job, double deadline_s);
  Tuning(const Tuning&) = delete;
  Tuning& operator=(const Tuning&) = delete;

  // Returns whether it stopped for lack of time. It can be called again.
  bool search(double deadline_s, std::optional<double> pause_s = std::nullopt);

  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] const Trial& baseline() const { return baseline_; }
  [[nodiscard]] const Tally& tally(std::size_t part) const { return search_.tally(part); }
  [[nodiscard]] double recent_gain() const { return search_.recent_gain(); }
  [[nodiscard]] bool is_shallow() const { return search_.is_shallow(); }
  [[nodiscard]] double trial_s() const;    // what one usually takes a worker
  [[nodiscard]] double reserve_s() const;  // what must be left for conclude() and the afterwards

  [[nodiscard]] bool has_tried_all() const { return result_.stop_reason == StopReason::exhausted; }

  // Throws JobError if nothing passes the checks.
  TuningResult conclude(double deadline_s);
  [[nodiscard]] const std::vector<Finalist>& finalists() const { return finalists_; }  // after that

 private:
  Trial time_baseline();
  void require_time(double deadline_s);
  [[nodiscard]] double needed_s(int trials) const;
  [[nodiscard]] Limits limits_of_finalists() const;
  bool withdraw_wrong_leaders();
  [[nodiscard]] double race_s(double share) const;
  void take_note(const FinalOutcome& outcome);
  [[nodiscard]] std::string why_nothing_won() const;

  JobContext context_;
  Job job_;
  TuningResult result_;
  Trial baseline_;
  Search search_;
  Pace pace_;
  double search_began_s_ = 0;
  double earliest_end_s_ = 0;       // of a job that may overrun its deadline
  double next_verification_s_ = 0;  // of the leader
  std::optional<Configuration> verified_leader_;
  std::vector<Finalist> finalists_;
};

}  // namespace tuner
