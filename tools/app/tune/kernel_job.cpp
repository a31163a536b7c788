#include "tools/app/tune/kernel_job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <sstream>

#include "db/finalists.hpp"
#include "db/warm_start.hpp"
#include "kernels/catalogue.hpp"
#include "kernels/spaces.hpp"
#include "kernels/spec/reference.hpp"
#include "tools/app/selection.hpp"
#include "tools/app/values.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"
#include "tuner/measure/sweep.hpp"

namespace tuner::app {
namespace {

constexpr std::size_t most_extra_finalists = 32;
constexpr double wind_down_s = 1;  // for a last timing to end, and the workers to exit
constexpr double unbudgeted_follow_up_s = 20;
constexpr double unbudgeted_sweep_s = 120;

// A slow stock set is wanted too, so a survey waits this much longer than a search.
constexpr double survey_patience = 8;
constexpr SamplingPlan survey_plan{.min_runs = 2, .settled_runs = 4, .max_runs = 10, .time_ms = 60};

}  // namespace

db::Database& SharedResources::database() {
  if (!opened) opened = std::make_unique<db::Database>(context.database, db::Access::write);
  return *opened;
}

// While it exists, the workers and the observer are this job's, and the time counts as its own.
class KernelJob::Turn {
 public:
  explicit Turn(KernelJob& run) : run_(run) {
    const auto& problem = run.summary_.subject.problem;
    run.shared_.context.observer->turn_to(problem);
    run.shared_.session.turn_to(problem);
    run.summary_.subject.problem = run.shared_.session.subject().problem;
    run.installation_ = run.shared_.session.installation();
    run.summary_.subject.software = run.installation_.software;
    run.summary_.current = run.installation_.current;
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { run_.summary_.wall_s += uptime_s() - began_s_; }

 private:
  KernelJob& run_;
  double began_s_ = uptime_s();
};

KernelJob::KernelJob(SharedResources& shared, Problem problem, bool settles_threshold)
    : shared_(shared),
      settings_(shared.settings),
      kernel_(kernels::kernel_for(problem)),
      settles_threshold_(settles_threshold),
      summary_{
          .subject = {.device = shared.session.subject().device, .problem = std::move(problem)},
          .remark = kernel_.remark(summary_.subject.problem),
          .ranks_whole_calls = kernel_.info().method != kernels::Method::search,
          .seed = settings_.seed} {}

void KernelJob::survey_stock_space() {
  if (kernel_.info().method == kernels::Method::sweep) return;
  auto& subject = summary_.subject;
  if (needs_the_others())
    subject.problem = with_companions(subject.problem, subject.device, shared_.database());
  const Turn turn(*this);
  auto wanted = kernels::upstream_configurations(subject.problem, subject.device);
  for (const auto& trial : db::stored_trials(shared_.database(), subject)) {
    const bool is_open = trial.status == Status::cut_short || trial.status == Status::timed_out;
    if (!is_open) std::erase(wanted, trial.configuration);
  }
  if (wanted.empty()) return;

  shared_.context.observer->stage(
      fmt::format("timing {} of the stock tuner", counted(std::ssize(wanted), "set")));
  auto& pool = shared_.session.pool();
  Request request{
      .problem = subject.problem, .configuration = installation_.current, .plan = survey_plan};
  request.limits = limits_after(run_all(pool, {request}).front(), std::nullopt);
  request.limits.run_s *= survey_patience;
  db::RunRecord record(shared_.database(), {.command = "survey", .subject = subject});
  try_each(pool, record, request, wanted, [](const Configuration&) { return std::nullopt; });
  summary_.surveyed = static_cast<int>(wanted.size());
}

void KernelJob::begin(double share_s, double deadline_s) {
  auto& subject = summary_.subject;
  if (needs_the_others())
    subject.problem = with_companions(
        {subject.problem.kernel, subject.problem.precision, subject.problem.arguments},
        subject.device, shared_.database());
  const Turn turn(*this);
  space_ =
      kernels::load_space(subject.problem, settings_.space, &subject.device, installation_.current);
  auto starts = kernels::starting_points(subject.problem, subject.device, settings_.starts_file);
  shared_.database();
  require_candidates();
  const auto fact = [&](const char* name) {
    return value_or<std::string>(installation_.facts, name, "");
  };
  summary_.reference = fact(kernels::spec::reference_fact);
  summary_.reference_account = fact(kernels::spec::account_fact);
  summary_.checked_sizes = fact(kernels::spec::sizes_fact);
  std::istringstream warnings(fact(kernels::spec::warnings_fact));
  for (std::string line; std::getline(warnings, line);) summary_.check_warnings.push_back(line);
  const auto exclusion =
      kernel_.plan(subject.problem, subject.device, installation_.current).exclusion;
  const auto points = warm_start(std::move(starts), exclusion);
  auto strategy =
      settings_.strategy->make({*space_, settings_.seed, points, settings_.shard, share_s});
  probe_for_fault();
  record_.emplace(shared_.database(), db::RunInfo{.command = "tune",
                                                  .subject = subject,
                                                  .settings = stored_settings(),
                                                  .shares_search = settings_.shard.count > 1});
  summary_.run_id = record_->id();
  log::info("Tuning {} on {}", to_text(subject.problem), subject.device.name);
  if (!summary_.remark.empty()) log::info("{}", summary_.remark);
  if (kernel_.info().method == kernels::Method::sweep) {
    if (shared_.session.pool().now() >= deadline_s)
      throw BudgetError("the budget is too short here; give a larger --budget");
    share_s_ = share_s;
  } else {
    auto plan = job(share_s);
    plan.restriction = restriction(points, share_s);
    tuning_.emplace(JobContext{shared_.session.pool(), *record_, *shared_.context.observer},
                    std::move(plan), *space_, std::move(strategy), deadline_s);
  }
  hold_to_budget(shared_.session.pool(), settings_, shared_.survey_s);
}

// The defaults are expected to fail here, so the trial is not stored.
void KernelJob::probe_for_fault() {
  const auto& current = installation_.current;
  summary_.restriction = kernel_.restriction(current);
  const auto shapes = kernel_.fault_probe(current);
  if (summary_.restriction.empty()) return;
  if (!shapes.empty()) {
    shared_.context.observer->stage("probing the library");
    const Request request{.problem = summary_.subject.problem,
                          .configuration = current,
                          .shapes = shapes,
                          .program = "probe",
                          .plan = {.min_runs = 1, .max_runs = 1},
                          .limits = baseline_limits(settings_.budget_s)};
    has_fault_ = is_failure(run_all(shared_.session.pool(), {request}).front().status);
  }
  const bool lacks_it =
      has_fault_ ? !*has_fault_
                 : db::is_known_to_lack_strided_fault(shared_.database(), installation_.software);
  if (lacks_it) summary_.restriction.clear();
}

std::optional<Restriction> KernelJob::restriction(const std::vector<Point>& starts,
                                                  double share_s) const {
  const auto& conditions = summary_.restriction;
  if (conditions.empty()) return std::nullopt;
  const std::shared_ptr<const Space> part =
      kernels::load_space(summary_.subject.problem, settings_.space, &summary_.subject.device,
                          installation_.current, conditions);
  std::vector<Point> within;
  for (const auto& start : starts) {
    if (auto point = part->find(space_->configuration(start))) within.push_back(std::move(*point));
  }
  const auto make_strategy = [=, this](std::vector<Point> points) {
    points.insert(points.end(), within.begin(), within.end());
    return settings_.strategy->make({*part, settings_.seed,
                                     settings_.shard.near(*part, std::move(points)),
                                     settings_.shard, share_s});
  };
  return Restriction{[=](const Configuration& set) { return kernels::meets(set, conditions); },
                     part, make_strategy};
}

bool KernelJob::search(double deadline_s, std::optional<double> pause_s) {
  if (!tuning_) return false;
  const Turn turn(*this);
  return tuning_->search(deadline_s, pause_s);
}

Outlook KernelJob::outlook() const {
  if (!tuning_) return {};
  return {tuning_->recent_gain(), tuning_->trial_s(), tuning_->reserve_s()};
}

void KernelJob::conclude(double deadline_s) {
  const Turn turn(*this);
  auto& pool = shared_.session.pool();
  const auto workshop = [&](double end_s, double unbudgeted_s) {
    return kernels::KernelContext{
        {pool, *record_, *shared_.context.observer},
        summary_.subject.device,
        summary_.subject.problem,
        installation_,
        (std::isinf(end_s) ? pool.now() + unbudgeted_s : end_s) - wind_down_s};
  };
  if (!tuning_) {
    const double end_s = std::min(deadline_s, pool.now() + share_s_);
    auto outcome = kernel_.sweep(workshop(end_s, unbudgeted_sweep_s), settings_.evaluations);
    summary_.result = std::move(outcome.result);
    summary_.threshold = std::move(outcome.threshold);
  } else {
    summary_.result = tuning_->conclude(deadline_s);
    if (settles_threshold_) settle_threshold(workshop(deadline_s, unbudgeted_follow_up_s));
  }
  if (summary_.threshold) record_->add_threshold(*summary_.threshold);
  if (!summary_.reference.empty())
    summary_.suspects = find_suspects(db::stored_trials(shared_.database(), summary_.subject));
  summary_.workers = pool.capacity();
  tuning_.reset();
  record_.reset();
}

// The winner stands without one.
void KernelJob::settle_threshold(const kernels::KernelContext& with) try {
  summary_.threshold = kernel_.settle_threshold(with, summary_.result.best.configuration);
} catch (const BudgetError&) {
  summary_.remark =
      "The budget left no time to settle the threshold, so Gemm may bypass the winner at this "
      "size; "
      "the same command goes on from here.";
}

void KernelJob::give_up(const JobError& error) {
  summary_.error = error.what();
  summary_.lacked_time = !tuning_ && dynamic_cast<const BudgetError*>(&error) != nullptr;
  tuning_.reset();
  record_.reset();
}

void KernelJob::require_candidates() const {
  if (space_->enumerate()()) return;
  const auto& [device, software, problem] = summary_.subject;
  const auto& current = installation_.current;
  if (!kernels::is_built_in_space(settings_.space) &&
      !kernels::load_space(problem, settings_.space, nullptr, current)->enumerate()()) {
    throw InputError(
        fmt::format("no configuration of {} meets its constraints and the kernel's rules; 'tuner "
                    "verify --set' names the rule that one breaks",
                    settings_.space));
  }
  throw JobError(
      fmt::format("no configuration of the space '{}' meets the device's limits (work-groups of "
                  "{}, {} of local memory)",
                  settings_.space, device.max_work_group_size,
                  format_bytes(static_cast<double>(device.local_memory))));
}

std::vector<Point> KernelJob::warm_start(std::vector<Configuration> starts,
                                         const Exclusion& exclusion) {
  if (settings_.cold) return {};
  const auto related =
      db::related_winners(db::winners(shared_.database(), kernel_.name()), summary_.subject);
  starts.insert(starts.begin(), related.begin(), related.end());
  std::vector<Point> points;
  for (const auto& set : starts) {
    auto point = space_->nearest(overlay(installation_.current, set));
    if (point && exclusion(space_->configuration(*point)).empty())
      points.push_back(std::move(*point));
  }
  return settings_.shard.near(*space_, std::move(points));
}

Job KernelJob::job(double share_s) const {
  const auto& [device, software, problem] = summary_.subject;
  auto job = kernel_.plan(problem, device, installation_.current);
  if (!settles_threshold_) job.afterwards = {};
  if (std::isfinite(share_s)) job.budget_s = share_s;
  job.evaluations = settings_.evaluations;
  if (settings_.fraction) {
    const auto sizes = settings_.as_stock
                           ? kernels::load_space(problem, "stock", &device, {})->sizes()
                           : space_->sizes();
    const double share = std::max(
        1.0, std::ceil(sizes.distinct.count / *settings_.fraction / settings_.shard.count));
    job.evaluations =
        static_cast<int>(std::min<double>(share, job.evaluations.value_or(largest_count)));
  }
  if (settings_.part_of && job.evaluations) {
    for (const auto& run : db::runs_of_job(shared_.database(), *settings_.part_of)) {
      if (run.subject.is_same_as(summary_.subject) &&
          run.shard == value_or<std::string>(settings_.stored(), "shard", ""))
        *job.evaluations -= static_cast<int>(run.trials);
    }
  }
  if (settings_.final_of) {
    job.extra_finalists = winners_of_job(*settings_.final_of);
    job.evaluations = 0;
  }
  job.runs = settings_.runs;
  job.may_stop_early = settings_.may_stop_early;
  job.retry_failed = settings_.retry_failed;
  return job;
}

std::vector<Configuration> KernelJob::winners_of_job(const std::string& name) const {
  const auto& problem = summary_.subject.problem;
  std::set<std::string> runs;
  for (const auto& run : db::runs_of_job(shared_.database(), name)) {
    const auto& stored = run.subject.problem;
    if (std::tie(stored.kernel, stored.precision, stored.arguments) ==
        std::tie(problem.kernel, problem.precision, problem.arguments))
      runs.insert(run.id);
  }
  if (runs.empty())
    throw JobError(fmt::format("the job '{}' has stored no run of this problem", name));
  const db::ResultIndex index(shared_.database(), problem.kernel);
  auto winners = index.run_winners();
  std::erase_if(winners, [&](const db::Winner& winner) { return !runs.contains(winner.run_id); });
  std::ranges::sort(winners, {}, [](const db::Winner& winner) { return winner.standing.time_ms; });
  std::vector<Configuration> sets;
  for (const auto& winner : winners) {
    if (sets.size() >= most_extra_finalists) break;
    sets.push_back(winner.standing.configuration);
    for (const auto& other : db::sound_finalists(index, winner))
      sets.push_back(other.configuration);
  }
  return sets;
}

NamedValues KernelJob::stored_settings() const {
  auto stored = settings_.stored();
  for (const auto& [table, set] : summary_.subject.problem.companions)
    stored["with " + table] = to_text(set);
  if (has_fault_) stored[db::strided_fault_setting] = *has_fault_;
  return stored;
}

}  // namespace tuner::app
