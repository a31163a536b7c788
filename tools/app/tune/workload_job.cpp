#include "tools/app/tune/workload_job.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/clblast/calls/checks.hpp"
#include "kernels/clblast/tables.hpp"
#include "tools/app/tune/family_job.hpp"
#include "tools/app/workload/workload_groups.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app {
namespace {

constexpr int default_most_sets = 4;

// Of the budget, this much is shared by the size of the families' spaces, and the rest by the work
// of their calls.
constexpr double even_share = 0.4;
constexpr double gemm_spaces = 5;  // as those of any other family

double spaces_of(const kernels::calls::FamilyCalls& group) {
  return kernels::calls::family_of(group.problem).has_paths() ? gemm_spaces : 1;
}

double work_of(const kernels::calls::FamilyCalls& group) {
  constexpr double operations_per_element = 20;  // that a device could do while one is moved
  double sum = 0;
  for (const auto& call : group.domain.shapes) {
    const auto extent = kernels::calls::extent_of(call.shape);
    sum += call.weight * (extent.operations + operations_per_element * extent.elements);
  }
  return sum;
}

class WorkloadJob final : public FamilyJob {
 public:
  WorkloadJob(SharedResources& shared, const SearchSettings& settings,
              kernels::calls::FamilyCalls group, double weight, int most_sets,
              std::vector<WorkloadCall>& left_alone)
      : FamilyJob(shared, settings, std::move(group)),
        weight_(weight),
        most_sets_(most_sets),
        left_alone_(left_alone),
        summary_{.subject = {.device = device_, .problem = problem_}} {}

  [[nodiscard]] double weight() const override { return weight_; }
  [[nodiscard]] bool needs_the_others() const override { return false; }

 private:
  std::optional<Job> describe(double share_s, double /*deadline_s*/) override {
    const auto& installation = shared_.session.installation();
    summary_.run_id = record().id();
    for (auto& call : fit_to_budget(shared_.with(store()), calls_, installation.current, share_s)) {
      left_alone_.push_back({.shape = call.shape,
                             .precision = problem_.precision,
                             .count = call.weight,
                             .obstacle = "the budget has no time for it; give a larger --budget"});
    }
    auto names = family_.kernels;
    std::ranges::copy_if(family_.helpers, std::back_inserter(names),
                         [](const std::string& name) { return name != "gemm_routine"; });
    auto job = begin_job(names);
    job.most_sets = most_sets_;
    job.evaluations = settings_.evaluations;
    job.checks = [this](const Claim& claim) { return checks(claim); };
    auto tables = kernels::clblast::by_table(job.baseline);
    for (const auto& name : names) {
      const bool helps = std::ranges::count(family_.helpers, name) > 0;
      if (helps &&
          (!name.starts_with("pad") || job.parts.empty() || job.parts[0].prefix != "Xgemm."))
        continue;
      auto& run = add_run(name, settings_);
      run.load(installation.software, tables.at(run.kernel().info().table));
      auto& part = add_part(job, run, share_s);
      if (helps) part.beside = beside_helpers();
      if (part.aim.empty()) job.parts.pop_back();
    }
    log::info("Tuning {} of the {} family, precision {}, on {}",
              counted(std::ssize(calls_.domain.shapes), "shape"), family_.name,
              number(problem_.precision), device_.name);
    return job;
  }

  // A slow product would hide the time of its padding.
  [[nodiscard]] Configuration beside_helpers() const {
    const auto& xgemm = runs_.front();
    return kernels::clblast::with_table({}, "Xgemm",
                                        xgemm.first_start().value_or(xgemm.summary.current));
  }

  [[nodiscard]] std::vector<Check> checks(const Claim& claim) const {
    if (claim.set == shared_.session.installation().current) return {};
    return kernels::calls::checks_for(
        claim.set, calls_.domain.at(claim.shapes),
        claim.is_single ? kernels::calls::routines_of(calls_.domain) : std::vector<std::string>());
  }

  void finish(double deadline_s) override {
    auto& result = summary_.result = tuning_->conclude(deadline_s);
    auto& table = result.table = completed(table_of(result));
    if (!result.best.is_baseline) table->single_serves = kernels::calls::routines_of(calls_.domain);
    record().add_table(*table);
  }

  // A job at one shape has only its winner.
  [[nodiscard]] DispatchTable table_of(const TuningResult& result) const {
    if (result.table) return *result.table;
    const Finalist* baseline = nullptr;
    std::vector<const Finalist*> winner;
    for (const auto& finalist : tuning_->finalists()) {
      if (finalist.set() == tuning_->job().baseline) {
        baseline = &finalist;
      } else if (finalist.set() == result.best.configuration) {
        winner = {&finalist};
      }
    }
    auto table = tuner::table_of(tuning_->job(), baseline, winner);
    table.compile_s = tuning_->baseline().build_s;
    return table;
  }

  TrialStore& store() override { return record(); }
  [[nodiscard]] std::vector<Summary> results() const override { return {summary_}; }

  double weight_;
  int most_sets_;
  std::vector<WorkloadCall>& left_alone_;
  Summary summary_;
};

// Unless the user names a device, it is the one on which the trace has most work.
Device choose_device(const Context& context, const DeviceChoice& choice, const WorkloadFile& file) {
  const auto devices = present_devices(context);
  auto usual = choice.choose(devices);
  if (choice.is_given()) return usual;
  std::map<std::string, double> counts;
  for (const auto& call : file.calls) counts[call.device] += call.count;
  const auto busiest =
      std::ranges::max(devices, {}, [&](const Device& device) { return counts[device.name]; });
  return counts[busiest.name] > counts[usual.name] ? busiest : usual;
}

void warn_of_other_library(const WorkloadFile& file, const Software& software) {
  const auto other = std::ranges::find_if(file.calls, [&](const WorkloadCall& call) {
    std::error_code absent;
    return !call.library.empty() &&
           !std::filesystem::equivalent(call.library, software.path, absent);
  });
  if (other == file.calls.end()) return;
  log::warning(
      "the program used {}, but this tunes {}. 'run' applies results only to the "
      "library that they are from; name it with --clblast.",
      other->library, software.path);
}

}  // namespace

WorkloadSummary tune_workload(const Context& context, const TuneRequest& request) {
  const double began_s = uptime_s();
  const auto file = read_workload(*request.workload, request.problem.first_precision());
  WorkloadSummary summary{*request.workload, choose_device(context, request.device, file)};
  const bool is_of_device =
      std::ranges::count(file.calls, summary.device.name, &WorkloadCall::device) > 0;
  auto [groups, left_alone] = group_calls(file, summary.device, !is_of_device);
  summary.left_alone = std::move(left_alone);
  if (groups.empty()) return summary;

  // A minute, and 20 s for each further family.
  auto settings = request.search.with_defaults(groups.size() + 2);
  settings.workload = std::filesystem::path(*request.workload).filename();
  double bytes = 0;
  double spaces = 0;
  double work = 0;
  for (const auto& group : groups) {
    bytes = std::max(bytes, kernels::calls::bytes_of(group.domain, group.problem.precision));
    spaces += spaces_of(group);
    work += work_of(group);
  }
  Session session(context, {.device = summary.device,
                            .problem = groups.front().problem,
                            .jobs = settings.jobs,
                            .began_s = began_s,
                            .data_bytes = bytes});
  warn_of_other_library(file, session.subject().software);
  SharedResources shared{session, context};
  std::vector<std::unique_ptr<TuneJob>> jobs;
  for (const auto& group : groups) {
    const double weight = std::lerp(work_of(group) / work, spaces_of(group) / spaces, even_share);
    jobs.push_back(std::make_unique<WorkloadJob>(shared, settings, group, weight,
                                                 request.most_sets.value_or(default_most_sets),
                                                 summary.left_alone));
  }
  summary.groups = run_jobs(shared, jobs, settings.budget_s);
  if (std::ranges::all_of(summary.groups, &Summary::lacked_time))
    throw BudgetError(*summary.groups.back().error);
  summary.wall_s = uptime_s() - began_s;
  return summary;
}

}  // namespace tuner::app
