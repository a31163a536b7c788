#include "tools/app/tune/workload_job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <list>

#include "db/warm_start.hpp"
#include "kernels/catalogue.hpp"
#include "kernels/clblast/executor.hpp"
#include "kernels/spaces.hpp"
#include "tools/app/selection.hpp"
#include "tools/app/session.hpp"
#include "tools/app/values.hpp"
#include "tools/app/workload/workload_groups.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app {
namespace {

namespace calls = kernels::calls;

constexpr int default_most_sets = 4;

// Of the budget, this much is shared by the size of the families' spaces, and the rest by the time
// that their calls take.
constexpr double even_share = 0.4;
constexpr double gemm_spaces = 5;  // as those of any other family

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

class WorkloadRun {
 public:
  WorkloadRun(Session& session, db::Database& database, Observer& observer,
              const SearchSettings& settings, int most_sets)
      : session_(session),
        database_(database),
        observer_(observer),
        settings_(settings),
        most_sets_(most_sets),
        deadline_s_(settings.budget_s.value_or(HUGE_VAL)) {}

  void tune(std::vector<calls::CallGroup> groups, WorkloadSummary& summary) {
    for (auto& group : groups)
      jobs_.push_back({.summary = {group.problem}, .group = std::move(group)});
    for (auto& job : jobs_) attempt(job, [&] { time_baseline(job, summary.left_alone); });
    require_time();
    hold_to_budget(session_.pool(), settings_);
    for (auto& job : jobs_) attempt(job, [&] { search(job); });
    for (auto& job : jobs_) summary.groups.push_back(std::move(job.summary));
  }

 private:
  struct Job {
    GroupSummary summary;
    calls::CallGroup group;
    std::unique_ptr<db::RunRecord> record;  // while it is open
    double switch_ms = 0;
  };

  void attempt(Job& job, const std::function<void()>& step) {
    if (job.summary.error) return;
    try {
      session_.turn_to(job.group.problem);
      step();
    } catch (const JobError& error) {
      job.summary.error = error.what();
      job.record.reset();
    }
  }

  static double spaces(const Job& job) { return job.group.family().has_paths() ? gemm_spaces : 1; }

  static bool is_open(const Job& job) { return !job.summary.error && job.summary.run_id.empty(); }

  [[nodiscard]] double least_time_s(const Job& job) const {
    return is_open(job) ? calls::least_time_s(job.group, session_.pool().capacity()) : 0;
  }

  // The time by which the open jobs could end.
  [[nodiscard]] double earliest_end_s() const {
    double end_s = session_.pool().now();
    for (const auto& job : jobs_) end_s += least_time_s(job);
    return end_s;
  }

  // The default budget grows to what the calls need.
  void require_time() {
    constexpr double room_to_search = 1.5;
    const double needed_s = earliest_end_s();
    if (needed_s <= deadline_s_ || std::ranges::none_of(jobs_, is_open)) return;
    const double enough_s = std::ceil(room_to_search * needed_s);
    if (settings_.is_budget_given) {
      throw BudgetError(fmt::format(
          "a budget of {:g} s is too short here: the baseline, a few trials and the final checks "
          "take about {:.0f} s; give --budget {:.0f}s or more",
          deadline_s_, std::ceil(needed_s), enough_s));
    }
    log::info("These calls need a budget of {:.0f} s.", enough_s);
    observer_.set_deadline(deadline_s_ = enough_s);
  }

  // Among the open jobs.
  [[nodiscard]] double share(const Job& job, double (*measure)(const Job&)) const {
    double sum = 0;
    for (const auto& other : jobs_) sum += is_open(other) ? measure(other) : 0;
    return measure(job) / sum;
  }

  void time_baseline(Job& job, std::vector<ListedCall>& left_alone) {
    auto& group = job.group;
    group.own = session_.installation().current;
    job.switch_ms = value_or(session_.installation().facts, kernels::clblast::switch_fact, 0.0);
    job.record = std::make_unique<db::RunRecord>(
        database_, db::RunInfo{"tune", session_.subject(), settings_.stored()});
    for (auto& call : time_own_path({session_.pool(), *job.record, observer_}, group,
                                    deadline_s_ * share(job, spaces))) {
      left_alone.push_back({.shape = call.shape,
                            .precision = group.problem.precision,
                            .count = call.count,
                            .obstacle = "the budget has no time for it; give a larger --budget"});
    }
  }

  void search(Job& job) {
    const auto& group = job.group;
    const auto weight = [](const Job& each) {
      double sum = 0;
      for (const auto& call : each.group.calls) sum += call.weight * call.own_ms;
      return sum;
    };
    auto& pool = session_.pool();
    const double spare_s = std::max(0.0, deadline_s_ - earliest_end_s());
    const double time_s =
        least_time_s(job) + spare_s * std::lerp(share(job, weight), share(job, spaces), even_share);
    calls::GroupJob plan{.how = {settings_.strategy,
                                 settings_.seed,
                                 settings_.space,
                                 {},
                                 settings_.may_stop_early,
                                 settings_.retry_failed},
                         .base = group.own,
                         .most_sets = most_sets_,
                         .deadline_s = pool.now() + time_s,
                         .evaluations = settings_.evaluations};
    if (!settings_.cold) add_starts(group, plan);
    log::info("Tuning {} of the {} family, precision {}, on {}",
              counted(std::ssize(group.calls), "shape"), group.family().name,
              number(group.problem.precision), group.device.name);
    job.summary.result = tune_group({pool, *job.record, observer_}, group, plan);
    job.summary.result.dispatch.switch_ms = job.switch_ms;
    job.record->add_table(job.summary.result.dispatch);
    job.summary.run_id = job.record->id();
    job.record.reset();
  }

  // The sets of other workloads, the kernels' own winners, and the built-in starting points.
  void add_starts(const calls::CallGroup& group, calls::GroupJob& plan) const {
    auto winners = db::winners(database_);
    order_by_merit(winners);
    const auto dispatch_tables = db::dispatch_tables(database_);
    for (const auto& names : {group.family().kernels, group.family().helpers}) {
      for (const auto& name : names) {
        const auto& info = kernels::find_kernel(name).info();
        const Problem problem{name, group.problem.precision, info.default_arguments};
        auto& starts = plan.how.starts[name] =
            db::related_winners(winners, {group.device, {}, problem});
        const auto latest =
            std::ranges::find_if(dispatch_tables, [&](const db::StoredTable& stored) {
              return belongs_to(stored, group.device) &&
                     stored.subject.problem.arguments.at("family") == Value(group.family().name);
            });
        for (const auto& set :
             latest == dispatch_tables.end() ? std::vector<Configuration>() : latest->dispatch.sets)
          starts.push_back(kernels::clblast::by_table(set)[info.table]);
        std::ranges::copy(kernels::starting_points(problem, group.device, std::nullopt),
                          std::back_inserter(starts));

        const auto own = std::ranges::find_if(winners, [&](const db::Winner& winner) {
          return winner.verified &&
                 winner.subject.is_same_as({group.device, session_.subject().software, problem});
        });
        if (own != winners.end())
          plan.base =
              kernels::clblast::with_table(plan.base, info.table, own->standing.configuration);
      }
    }
  }

  Session& session_;
  db::Database& database_;
  Observer& observer_;
  const SearchSettings& settings_;
  int most_sets_;
  double deadline_s_;
  std::list<Job> jobs_;
};

void warn_of_other_library(const WorkloadFile& file, const Software& software) {
  const auto other = std::ranges::find_if(file.calls, [&](const ListedCall& call) {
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
      std::ranges::count(file.calls, summary.device.name, &ListedCall::device) > 0;
  auto [groups, left_alone] = group_calls(file, summary.device, !is_of_device);
  summary.left_alone = std::move(left_alone);
  if (!groups.empty()) {
    // A minute, and 20 s for each further family.
    const auto settings = request.search.with_defaults(groups.size() + 2);
    double bytes = 0;
    for (const auto& group : groups) {
      double sum = 0;
      for (const auto& call : group.calls) sum += bytes_of(call.shape, group.problem.precision);
      bytes = std::max(bytes, sum);
    }
    context.observer->set_deadline(settings.budget_s.value_or(HUGE_VAL));
    Session session(context, {.device = summary.device,
                              .problem = groups.front().problem,
                              .jobs = settings.jobs,
                              .began_s = began_s,
                              .calls_bytes = bytes});
    warn_of_other_library(file, session.subject().software);
    db::Database database(context.database, db::Access::write);
    WorkloadRun(session, database, *context.observer, settings,
                request.most_sets.value_or(default_most_sets))
        .tune(std::move(groups), summary);
  }
  summary.wall_s = uptime_s() - began_s;
  return summary;
}

}  // namespace tuner::app
