#include "tools/app/tune/tune_job.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/spec/checks/reference.hpp"
#include "kernels/spec/user_kernel.hpp"
#include "tools/app/tune/failed_kernel.hpp"

namespace tuner::app {

// Meanwhile the workers and the observer are this job's, and the time counts as its own.
void TuneJob::in_turn(const std::function<void()>& step) {
  const double began_s = uptime_s();
  shared_.context.observer->turn_to(named_problem());
  try {
    shared_.session.turn_to(problem_);
  } catch (const kernels::spec::NoReference& error) {
    store_failed_kernel(
        shared_.database(),
        {shared_.session.subject().device, problem_.user_kernel->software(), problem_},
        settings_.stored(), error.failures);
    throw;
  }
  problem_ = shared_.session.subject().problem;
  step();
  wall_s_ += uptime_s() - began_s;
}

void TuneJob::begin(double share_s, double deadline_s) {
  in_turn([&] {
    auto job = describe(share_s, deadline_s);
    if (!job) return;
    if (std::isfinite(share_s)) job->budget_s = share_s;
    if (settings_.final_of) job->evaluations = 0;
    job->runs = settings_.runs;
    job->may_stop_early = settings_.may_stop_early;
    job->retry_failed = settings_.retry_failed;
    tuning_.emplace(shared_.with(store()), std::move(*job), deadline_s);
  });
  hold_to_budget(shared_.session.pool(), settings_, shared_.survey_s);
}

bool TuneJob::search(double deadline_s, std::optional<double> pause_s) {
  if (settings_.search_s) {
    pause_s = shared_.session.pool().now() + *settings_.search_s;
    shared_.context.observer->set_deadline(*pause_s);
  }
  bool wants_more = false;
  if (tuning_) in_turn([&] { wants_more = tuning_->search(deadline_s, pause_s); });
  return wants_more && !settings_.search_s;
}

Outlook TuneJob::outlook() const {
  if (!tuning_) return {};
  return {tuning_->recent_gain(), tuning_->trial_s(), tuning_->reserve_s(), tuning_->is_shallow()};
}

void TuneJob::conclude(double deadline_s) {
  in_turn([&] { finish(deadline_s); });
  tuning_.reset();
  close();
}

void TuneJob::give_up(const JobError& error) {
  error_ = error.what();
  lacked_time_ = !tuning_ && dynamic_cast<const BudgetError*>(&error) != nullptr;
  tuning_.reset();
  close();
}

std::vector<Summary> TuneJob::summaries() const {
  auto all = results();
  for (auto& summary : all) {
    summary.error = error_;
    summary.lacked_time = lacked_time_;
    summary.wall_s = wall_s_;
  }
  return all;
}

std::vector<Summary> run_jobs(SharedResources& shared,
                              const std::vector<std::unique_ptr<TuneJob>>& jobs,
                              std::optional<double> budget_s) {
  std::vector<ScheduledJob*> scheduled;
  for (const auto& job : jobs) scheduled.push_back(job.get());
  const double deadline_s = budget_s.value_or(HUGE_VAL) + shared.survey_s;
  shared.context.observer->set_deadline(deadline_s);
  run_campaign(shared.session.pool(), scheduled, deadline_s);
  std::vector<Summary> summaries;
  for (const auto& job : jobs) std::ranges::move(job->summaries(), std::back_inserter(summaries));
  return summaries;
}

}  // namespace tuner::app
