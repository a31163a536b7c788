// What all jobs of a request have in common, whether they tune one kernel or a family of routines.
#pragma once

#include "tools/app/tune/kernel_run.hpp"
#include "tuner/job/campaign.hpp"
#include "tuner/job/tuning.hpp"

namespace tuner::app {

class TuneJob : public ScheduledJob {
 public:
  void begin(double share_s, double deadline_s) final;
  bool search(double deadline_s, std::optional<double> pause_s) final;
  [[nodiscard]] Outlook outlook() const final;
  void conclude(double deadline_s) final;
  void give_up(const JobError& error) final;

  // One for each problem that was asked for.
  [[nodiscard]] std::vector<Summary> summaries() const;

 protected:
  // `problem` is that which the workers are given.
  TuneJob(SharedResources& shared, SearchSettings settings, Problem problem)
      : shared_(shared), settings_(std::move(settings)), problem_(std::move(problem)) {}

  // These two are called while the workers are this job's. Without a search, the first returns
  // nothing.
  virtual std::optional<Job> describe(double share_s, double deadline_s) = 0;
  virtual void finish(double deadline_s) = 0;

  [[nodiscard]] virtual Problem named_problem() const { return problem_; }  // for the observer
  virtual TrialStore& store() = 0;
  virtual void close() = 0;  // its runs
  [[nodiscard]] virtual std::vector<Summary> results() const = 0;

  SharedResources& shared_;
  SearchSettings settings_;
  Problem problem_;
  std::optional<Tuning> tuning_;

 private:
  void in_turn(const std::function<void()>& step);

  double wall_s_ = 0;
  std::optional<std::string> error_;
  bool lacked_time_ = false;
};

// On one budget. Returns the summaries of all.
std::vector<Summary> run_jobs(SharedResources& shared,
                              const std::vector<std::unique_ptr<TuneJob>>& jobs,
                              std::optional<double> budget_s);

}  // namespace tuner::app
