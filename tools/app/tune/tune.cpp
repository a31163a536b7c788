#include "tools/app/tune/tune.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <list>
#include <sstream>

#include "kernels/catalogue.hpp"
#include "tools/app/export/clblast_folder.hpp"
#include "tools/app/export/opencl_header.hpp"
#include "tools/app/output_guard.hpp"
#include "tools/app/tune/kernel_job.hpp"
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

std::vector<Summary> run_jobs(const TuneRequest& request, SharedResources& shared,
                              const std::vector<Problem>& problems) {
  std::list<KernelJob> runs;
  for (const auto& problem : problems) {
    runs.emplace_back(
        shared, problem,
        !request.search.as_stock && !has_threshold_sweep(problems, problem.precision));
  }
  const auto& pool = shared.session.pool();
  const double before_s = pool.now();
  std::vector<ScheduledJob*> jobs;
  for (auto& run : runs) {
    try {
      if (request.for_upstream) run.survey_stock_space();
      jobs.push_back(&run);
    } catch (const JobError& error) {
      run.give_up(error);
    }
  }
  if (request.for_upstream) shared.survey_s = pool.now() - before_s;
  const double deadline_s = shared.settings.budget_s.value_or(HUGE_VAL) + shared.survey_s;
  shared.context.observer->set_deadline(deadline_s);
  run_campaign(pool, jobs, deadline_s);

  std::vector<Summary> summaries;
  for (const auto& run : runs)
    summaries.emplace_back(run.summary()).exports_unrestricted = request.exports_unrestricted();
  return summaries;
}

void export_winners(const TuneRequest& request, SharedResources& shared,
                    std::vector<Summary>& summaries) {
  auto winners = db::winners(shared.database());
  for (auto& summary : summaries) {
    const auto winner = std::ranges::find(winners, summary.run_id, &db::Winner::run_id);
    if (summary.error || winner == winners.end()) continue;
    if (kernels::kernel_of(summary.subject.problem) != nullptr) {
      summary.exported =
          export_for_clblast(shared.database(), {*winner}, *request.output,
                             {request.search.as_stock, request.exports_unrestricted()});
    } else {
      summary.exported = {std::filesystem::path(*request.output) /
                          header_name(summary.subject.problem, request.is_list())};
      winner->subject.problem.user_kernel = summary.subject.problem.user_kernel;  // as tuned
      write_file(summary.exported.front(), opencl_header({*winner}));
    }
  }
}

}  // namespace

std::string header_name(const Problem& problem, bool is_list) {
  std::vector words{problem.kernel};
  if (is_list && problem.precision != Precision::unstated)
    words.push_back({letter(problem.precision)});
  std::istringstream assignments(is_list ? describe_shape(problem.arguments) : "");
  for (std::string each; assignments >> each;) words.push_back(each.substr(each.find('=') + 1));
  return join(words, "_") + "_tuned.h";
}

TuneResult tune(const Context& context, const TuneRequest& request) {
  const double began_s = uptime_s();
  const auto guard = guard_outputs(context.database);
  auto [problems, settings] = plan_tuning(request);
  if (request.tunes_clblast_calls()) {
    auto summary = tune_workload(context, request);
    return {.device = summary.device, .workload = summary, .wall_s = summary.wall_s};
  }
  TuneResult result{request.device.resolve(context)};
  result.summaries = drop_unfit(request, problems, result.device);
  if (problems.empty()) return result;
  try {
    Session session(context, {.device = result.device,
                              .problem = problems.front(),
                              .jobs = settings.jobs,
                              .began_s = began_s,
                              .all_problems = problems,
                              .budget_s = settings.budget_s});
    SharedResources shared{settings, session, context};
    auto tuned = run_jobs(request, shared, problems);
    if (!request.is_list() && tuned.front().error) throw JobError(*tuned.front().error);
    if (request.output) export_winners(request, shared, tuned);
    result.summaries.insert(result.summaries.begin(), tuned.begin(), tuned.end());
  } catch (const JobError& error) {
    throw JobError(
        fmt::format("cannot tune {} on {}: {}",
                    request.is_list() ? *request.problem.kernel : problems.front().kernel,
                    result.device.name, error.what()));
  }
  result.wall_s = uptime_s() - began_s;
  if (!request.is_list()) result.summaries.front().wall_s = result.wall_s;
  return result;
}

}  // namespace tuner::app
