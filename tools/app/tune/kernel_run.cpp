#include "tools/app/tune/kernel_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "db/finalists.hpp"
#include "db/warm_start.hpp"
#include "kernels/catalogue.hpp"
#include "kernels/spaces.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app {
namespace {

constexpr std::size_t most_extra_finalists = 32;
constexpr std::size_t most_untimed_starts = 2;

}  // namespace

db::Database& SharedResources::database() {
  if (!opened) opened = std::make_unique<db::Database>(context.database, db::Access::write);
  return *opened;
}

KernelRun::KernelRun(SharedResources& shared, Problem problem, SearchSettings settings)
    : summary{.subject = {.device = shared.session.subject().device,
                          .problem = std::move(problem)}},
      shared_(shared),
      settings_(std::move(settings)),
      kernel_(kernels::kernel_for(summary.subject.problem)) {
  summary.remark = kernel_.remark(summary.subject.problem);
  summary.ranks_whole_calls = kernel_.info().method != kernels::Method::search;
  summary.seed = settings_.seed;
  summary.workers = shared.session.pool().capacity();
}

kernels::Plan KernelRun::plan() const {
  return kernel_.plan(problem(), summary.subject.device, summary.current);
}

void KernelRun::load(const Software& software, const Configuration& current) {
  auto& subject = summary.subject;
  subject.software = software;
  summary.current = current;
  space_ = kernels::load_space(problem(), settings_.space, &subject.device, current);
  const auto listed = kernels::starting_points(problem(), subject.device, settings_.starts_file);
  auto& database = shared_.database();
  require_candidates();
  if (settings_.cold) return;
  starts_ = db::related_winners(db::winners(database, kernel_.name()), subject);
  if (kernel_.is_clblasts()) {
    std::ranges::copy(db::related_winners(db::untimed_sets(database, kernel_.name()), subject,
                                          most_untimed_starts),
                      std::back_inserter(starts_));
  }
  starts_.insert(starts_.end(), listed.begin(), listed.end());
}

void KernelRun::require_candidates() const {
  if (space_->enumerate()()) return;
  const auto& [device, software, problem] = summary.subject;
  const auto& current = summary.current;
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

// The defaults are expected to fail here, so the trial is not stored.
void KernelRun::probe_for_fault(Request request, const std::function<Shape(Shape)>& as_shape) {
  summary.restriction = kernel_.restriction(summary.current);
  if (summary.restriction.empty()) return;
  request.shapes.clear();
  for (const auto& shape : kernel_.fault_probe(summary.current))
    request.shapes.push_back(as_shape(shape));
  if (!request.shapes.empty()) {
    shared_.context.observer->stage("probing the library");
    request.program = "probe";
    request.plan = {.min_runs = 1, .max_runs = 1};
    request.limits = baseline_limits(settings_.budget_s);
    has_fault_ = is_failure(run_all(shared_.session.pool(), {request}).front().status);
  }
  const bool lacks_it =
      has_fault_ ? !*has_fault_
                 : db::is_known_to_lack_strided_fault(shared_.database(), summary.subject.software);
  if (lacks_it) summary.restriction.clear();
}

Part KernelRun::part(double share_s, std::vector<Configuration> sets) {
  const auto planned = plan();
  if (settings_.cold) sets.clear();
  sets.insert(sets.end(), starts_.begin(), starts_.end());
  starts_.clear();
  for (const auto& set : sets) {
    const auto point = space_->nearest(overlay(summary.current, set));
    if (point && planned.exclusion(space_->configuration(*point)).empty())
      starts_.push_back(space_->configuration(*point));
  }
  Part part{.space = space_.get(),
            .exclusion = planned.exclusion,
            .uncut_trials = 2 * static_cast<int>(starts_.size()),
            .weight = kernel_.info().weight_on(summary.subject.device),
            .verification = planned.verification};
  part.evaluations = evaluations();
  part.make_strategy = [this, share_s](const Space& space, std::vector<Point> points) {
    for (const auto& set : starts_) {
      if (auto point = space.find(set)) points.push_back(std::move(*point));
    }
    return settings_.strategy->make({space, settings_.seed + strategies_made_++,
                                     settings_.shard.near(space, std::move(points)),
                                     settings_.shard, share_s});
  };
  if (const auto& conditions = summary.restriction; !conditions.empty()) {
    part.restriction = {[=](const Configuration& set) { return kernels::meets(set, conditions); },
                        kernels::load_space(problem(), settings_.space, &summary.subject.device,
                                            summary.current, conditions)};
  }
  return part;
}

std::optional<Configuration> KernelRun::first_start() const {
  return starts_.empty() ? std::nullopt : std::optional(starts_.front());
}

std::optional<int> KernelRun::evaluations() const {
  if (settings_.final_of) return 0;
  auto count = settings_.evaluations;
  if (settings_.fraction) {
    const auto sizes =
        settings_.as_stock
            ? kernels::load_space(problem(), "stock", &summary.subject.device, {})->sizes()
            : space_->sizes();
    const double share = std::max(
        1.0, std::ceil(sizes.distinct.count / *settings_.fraction / settings_.shard.count));
    count = static_cast<int>(std::min<double>(share, count.value_or(largest_count)));
  }
  if (!settings_.part_of || !count) return count;
  for (const auto& run : db::runs_of_job(shared_.database(), *settings_.part_of)) {
    if (run.subject.is_same_as(summary.subject) &&
        run.shard == value_or<std::string>(settings_.stored(), "shard", ""))
      *count -= static_cast<int>(run.trials);
  }
  return count;
}

std::vector<Configuration> KernelRun::winners_of_job() const {
  if (!settings_.final_of) return {};
  const auto& name = *settings_.final_of;
  const auto& problem = summary.subject.problem;
  std::set<std::string> runs;
  for (const auto& run : db::runs_of_job(shared_.database(), name)) {
    const auto& stored = run.subject.problem;
    if (std::tie(stored.kernel, stored.precision, stored.arguments) ==
        std::tie(problem.kernel, problem.precision, problem.arguments))
      runs.insert(run.id);
  }
  if (runs.empty() && !summary.is_companion)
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

db::RunRecord& KernelRun::record() {
  if (record_) return *record_;
  auto stored = settings_.stored();
  for (const auto& [table, set] : problem().companions) stored["with " + table] = to_text(set);
  if (const auto work = kernel_.work(problem());
      problem().user_kernel && work.operations + work.bytes > 0)
    stored.insert({{"operations", work.operations}, {"bytes", work.bytes}});
  if (has_fault_) stored[db::strided_fault_setting] = *has_fault_;
  record_.emplace(shared_.database(), db::RunInfo{.command = "tune",
                                                  .subject = summary.subject,
                                                  .settings = stored,
                                                  .shares_search = settings_.shard.count > 1});
  summary.run_id = record_->id();
  return *record_;
}

}  // namespace tuner::app
