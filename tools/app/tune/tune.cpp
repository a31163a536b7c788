#include "tools/app/tune/tune.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <sstream>

#include "kernels/catalogue.hpp"
#include "kernels/native/blas/blas_call.hpp"
#include "kernels/spec/user_kernel.hpp"
#include "tools/app/dispatch/substitutes.hpp"
#include "tools/app/export/clblast_folder.hpp"
#include "tools/app/export/kernel_header.hpp"
#include "tools/app/findings.hpp"
#include "tools/app/output_guard.hpp"
#include "tools/app/selection.hpp"
#include "tools/app/tune/kernel_job.hpp"
#include "tools/app/tune/spread_job.hpp"
#include "tools/app/tune/survey.hpp"
#include "tools/app/tune/workload_job.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app {
namespace {

bool has_threshold_sweep(const std::vector<Problem>& problems, Precision precision) {
  return std::ranges::any_of(problems, [&](const Problem& problem) {
    return problem.precision == precision &&
           kernels::kernel_for(problem).info().method == kernels::Method::sweep;
  });
}

// A list goes on without what the device cannot take. As a stock program would, and for
// '--precision all', a precision that it lacks is skipped; anything else has failed.
std::vector<Summary> drop_unfit(const TuneRequest& request, std::vector<Problem>& problems,
                                const Device& device) {
  std::vector<Summary> failures;
  std::erase_if(problems, [&](const Problem& problem) {
    try {
      kernels::require_fit(kernels::kernel_for(problem), problem, device);
      return false;
    } catch (const InputError& error) {
      const bool may_skip = request.search.as_stock || request.problem.means_all_precisions;
      if (may_skip && !device.missing_extension(problem.precision).empty()) {
        log::info("Skipped: {}", error.what());
      } else {
        failures.push_back(
            {.subject = {.device = device, .problem = problem}, .error = error.what()});
      }
      return true;
    }
  });
  if (problems.empty() && !failures.empty()) throw InputError(*failures.front().error);
  return failures;
}

// Problems that are tuned in one job: a family's kernels over its spread, or else a single one.
struct ProblemGroup {
  std::vector<Problem> problems;
  std::optional<kernels::calls::FamilyCalls> calls;
};

// Gemm's threshold joins its kernels, and is swept by itself without them.
std::vector<ProblemGroup> group_problems(const std::vector<Problem>& problems,
                                         const Device& device) {
  const auto family_of = [&](const Problem& problem) {
    return problem.covers_spread && kernels::clblast_kernel_of(problem) != nullptr
               ? kernels::calls::family_led_by(problem.kernel)
               : nullptr;
  };
  std::vector<ProblemGroup> groups;
  for (const auto& problem : problems) {
    const auto* family = family_of(problem);
    const auto same = std::ranges::find_if(groups, [&](const ProblemGroup& group) {
      const auto& first = group.problems.front();
      return group.calls && family_of(first) == family && first.precision == problem.precision;
    });
    if (same != groups.end()) {
      same->problems.push_back(problem);
      continue;
    }
    groups.push_back({{problem}});
    if (family != nullptr && !is_sweep(problem))
      groups.back().calls = kernels::calls::spread_calls(*family, problem.precision, device);
  }
  return groups;
}

// Of one worker.
double data_bytes(const std::vector<ProblemGroup>& groups, const Device& device) {
  double most = 0;
  for (const auto& [problems, calls] : groups) {
    const auto& problem = problems.front();
    kernels::require_fit(kernels::kernel_for(problem), problem, device);
    const auto& kernel = kernels::kernel_for(problem);
    Domain whole_calls = calls ? calls->domain : Domain{{}};
    if (problem.covers_spread && !kernels::native::kernel_for_routine(problem.kernel).empty())
      whole_calls.shapes = kernel.spread(problem, device);
    most = std::max({most, kernel.footprint(problem).total_bytes,
                     kernels::calls::bytes_of(whole_calls, problem.precision)});
  }
  return most;
}

// Once CLBlast has been timed over the same spread, in this request or an earlier one.
void compare_with_clblast(Summary& summary, const db::Database& database) {
  const auto& problem = summary.subject.problem;
  if (summary.error || !summary.dispatch || !can_substitute(problem)) return;
  for (const auto& stored : db::dispatch_tables(database)) {
    const auto& other = stored.subject.problem;
    if (!stored.verified || !belongs_to(stored, summary.subject.device) ||
        !kernels::calls::is_spread(other) || other.precision != problem.precision ||
        other.arguments.at("family") != Value(problem.kernel))
      continue;
    summary.under_run = with_substitute(stored.dispatch, *summary.dispatch);
    return;
  }
}

// It takes about a second, which a very short budget cannot spare.
void measure_peaks(SharedResources& shared, const std::vector<Problem>& problems,
                   const SearchSettings& settings) {
  constexpr double least_budget_s = 10;
  std::set<Precision> precisions;
  for (const auto& problem : problems) {
    if (has_rates(problem) && settings.budget_s.value_or(HUGE_VAL) >= least_budget_s)
      precisions.insert(problem.precision);
  }
  for (const auto precision : precisions) shared.session.measure_peaks(shared.context, precision);
}

std::vector<Summary> tune_groups(const TuneRequest& request, const SearchSettings& settings,
                                 SharedResources& shared, const std::vector<ProblemGroup>& groups,
                                 const std::vector<Problem>& problems) {
  std::map<std::string, int> surveyed;
  const double before_s = shared.session.pool().now();
  for (const auto& problem : request.for_upstream ? problems : std::vector<Problem>()) {
    surveyed[to_text(problem)] = survey_stock_space(shared, problem);
    shared.survey_s = shared.session.pool().now() - before_s;
  }
  std::vector<std::unique_ptr<TuneJob>> jobs;
  for (const auto& group : groups) {
    const auto& first = group.problems.front();
    std::vector<std::string> names;
    for (const auto& problem : group.problems) names.push_back(problem.kernel);
    const bool settles_threshold = !request.search.as_stock && request.problem.criterion.empty() &&
                                   !has_threshold_sweep(problems, first.precision);
    jobs.push_back(group.calls ? spread_job(shared, settings, *group.calls, names)
                               : kernel_job(shared, settings, first, settles_threshold));
  }
  auto summaries = run_jobs(shared, jobs, settings.budget_s);
  for (auto& summary : summaries) {
    compare_with_clblast(summary, shared.database());
    summary.exports_unrestricted = request.exports_unrestricted();
    summary.surveyed = surveyed[to_text(summary.subject.problem)];
  }
  std::ranges::stable_sort(summaries, {}, [&](const Summary& summary) {
    return std::ranges::find(problems, to_text(summary.subject.problem),
                             [](const Problem& problem) { return to_text(problem); });
  });
  return summaries;
}

void export_winners(const TuneRequest& request, SharedResources& shared,
                    std::vector<Summary>& summaries) {
  auto winners = db::winners(shared.database(), "", request.problem.criterion);
  for (auto& summary : summaries) {
    const auto winner = std::ranges::find(winners, summary.run_id, &db::Winner::run_id);
    if (summary.error || winner == winners.end()) continue;
    if (kernels::clblast_kernel_of(summary.subject.problem) != nullptr) {
      summary.exported =
          export_for_clblast(shared.database(), {*winner}, *request.output,
                             {request.search.as_stock, request.exports_unrestricted()});
    } else if (!request.problem.names_all() || !can_substitute(summary.subject.problem)) {
      summary.exported = {std::filesystem::path(*request.output) /
                          header_name(summary.subject.problem, request.is_list())};
      winner->subject.problem.user_kernel = summary.subject.problem.user_kernel;  // as tuned
      write_file(summary.exported.front(), kernel_header({*winner}));
    }
    auto& files = summaries.front().exported;
    if (summary.is_companion)
      files.insert(files.end(), summary.exported.begin(), summary.exported.end());
  }
}

}  // namespace

std::string header_name(const Problem& problem, bool is_list) {
  if (is_list && problem.user_kernel)
    return problem.user_kernel->path().stem().string() + "_tuned.h";
  std::vector words{problem.kernel};
  if (is_list && problem.precision != Precision::unstated)
    words.push_back({letter(problem.precision)});
  std::istringstream assignments(is_list ? describe_shape(with_criterion(problem, {}).arguments)
                                         : "");
  for (std::string each; assignments >> each;) words.push_back(each.substr(each.find('=') + 1));
  return join(words, "_") + "_tuned.h";
}

TuneResult tune(const Context& context, const TuneRequest& request) {
  const double began_s = uptime_s();
  const auto guard = guard_outputs(context.database);
  auto plan = plan_tuning(request);
  auto& [problems, settings] = plan;
  if (request.tunes_clblast_calls()) {
    auto summary = tune_workload(context, request);
    return {.device = summary.device, .workload = summary, .wall_s = summary.wall_s};
  }
  TuneResult result{request.device.resolve(context, plan.language())};
  result.summaries = drop_unfit(request, problems, result.device);
  if (problems.empty()) return result;
  const auto groups = group_problems(problems, result.device);
  if (groups.size() == 1 && groups.front().calls) settings.shorten_default_for(result.device);
  try {
    const auto& first = groups.front();
    Session session(context,
                    {.device = result.device,
                     .problem = first.calls ? first.calls->problem : problems.front(),
                     .jobs = settings.jobs,
                     .began_s = began_s,
                     .data_bytes = data_bytes(groups, result.device),
                     .budget_s = settings.budget_s,
                     .needs_reference = !problems.front().user_kernel});  // each job has its own
    if (const auto& facts = session.pool().installation().facts; facts.contains(no_meter_fact))
      throw InputError(fmt::format("the energy of {} cannot be measured: {}", result.device.name,
                                   to_text(facts.at(no_meter_fact))));
    SharedResources shared{session, context};
    measure_peaks(shared, problems, settings);
    auto tuned = tune_groups(request, settings, shared, groups, problems);
    if (!request.is_list() && tuned.front().error) throw JobError(*tuned.front().error);
    if (request.output) export_winners(request, shared, tuned);
    std::ranges::copy_if(tuned, std::back_inserter(result.companions), &Summary::is_companion);
    std::erase_if(tuned, std::mem_fn(&Summary::is_companion));
    result.summaries.insert(result.summaries.begin(), tuned.begin(), tuned.end());
  } catch (const JobError& error) {
    throw JobError(fmt::format("cannot tune {} on {}: {}",
                               request.is_list() ? request.problem.kernel.value_or("these kernels")
                                                 : problems.front().kernel,
                               result.device.name, error.what()));
  }
  result.wall_s = uptime_s() - began_s;
  if (!request.is_list()) result.summaries.front().wall_s = result.wall_s;
  return result;
}

}  // namespace tuner::app
