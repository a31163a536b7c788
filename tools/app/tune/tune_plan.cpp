#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "kernels/catalogue.hpp"
#include "kernels/spaces.hpp"
#include "tools/app/output_guard.hpp"
#include "tools/app/programs/gemm_substitutes.hpp"
#include "tools/app/tune/tune.hpp"
#include "tuner/core/entry.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app {
namespace {

void require_sense(const TuneRequest& request, const std::vector<Problem>& problems,
                   const SearchSettings& settings) {
  const bool has_one_kernel = problems.front().kernel == problems.back().kernel;
  if (!has_one_kernel && (settings.starts_file || !kernels::is_built_in_space(settings.space))) {
    throw InputError("a file for --space or --starts is for one kernel, not for a list of them");
  }
  if (request.problem.names_a_file() &&
      (request.for_upstream || lower_case(settings.space) != "wide")) {
    throw InputError(
        "--space and --for-upstream are for CLBlast's kernels; a T1 file holds its own space");
  }
  if (request.for_upstream && kernels::is_native(kernels::kernel_for(problems.back())))
    throw InputError("--for-upstream is for CLBlast's kernels");
  if (request.for_upstream && !request.problem.sizes.empty()) {
    throw InputError(
        "--for-upstream uses the stock sizes, as CLBlast's database takes no others; leave the "
        "sizes out");
  }
  if (request.output) require_output_folder(*request.output);
}

std::vector<Problem> gemm_problems(const std::string& file, const ProblemChoice& choice) {
  if (!choice.sizes.empty() || choice.is_list())
    throw InputError(
        "a workload names its own sizes; with it, --precision is for the rows that name none");
  std::vector<Problem> problems;
  std::int64_t others = 0;
  for (const auto& call : read_workload(file, choice.first_precision()).calls) {
    const auto problem =
        call.obstacle.empty() ? gemm_problem(call.shape, call.precision) : std::nullopt;
    if (!problem) ++others;
    if (problem && std::ranges::count(problems, *problem) == 0) problems.push_back(*problem);
  }
  if (problems.empty()) throw InputError(file + " has no plain Gemm call in precision 32 or 64");
  if (others > 0) log::info("Note: gemm cannot take {} of {}.", counted(others, "call"), file);
  return problems;
}

void require_sense_for_workload(const TuneRequest& request) {
  const auto& search = request.search;
  if (request.output || request.exports_unrestricted())
    throw InputError(
        "CLBlast's files cannot hold a workload's sets; use 'tuner run', or 'tuner export --format "
        "header'");
  if (search.joins_other_searches()) throw InputError("a workload's search cannot be divided");
  if (request.problem.kernel || !request.problem.sizes.empty() || request.problem.is_list())
    throw InputError(
        "a workload names its own routines and sizes; with it, --precision is for the rows that "
        "name none");
  if (search.starts_file || search.fraction || search.runs ||
      !kernels::is_built_in_space(search.space))
    throw InputError(
        "--starts, --fraction, --runs and a file for --space are for one kernel, not for a "
        "workload");
}

void adopt_budget(const Entry& file, SearchSettings& search) {
  for (const auto& budget : file.items_at("Budget")) {
    const auto type = budget.at("Type").keyword(
        {"TuningDuration", "ConfigurationCount", "ConfigurationFraction"});
    const double value = budget.at("BudgetValue").positive();
    if (type == "TuningDuration") search.budget_s = value;
    if (type == "ConfigurationCount")
      search.evaluations = static_cast<int>(std::min<double>(std::ceil(value), largest_count));
    if (type != "ConfigurationFraction") continue;
    if (value > 1) budget.at("BudgetValue").fail("a fraction is at most 1");
    search.fraction = 1 / value;
  }
}

}  // namespace

bool TuneRequest::tunes_clblast_calls() const {
  return workload && lower_case(problem.kernel.value_or("")) != "gemm";
}

TunePlan plan_tuning(const TuneRequest& request) {
  if (request.tunes_clblast_calls()) {
    require_sense_for_workload(request);
    return {{}, request.search.with_defaults(1)};
  }
  if (request.most_sets) throw InputError("--max-sets goes with --workload, for CLBlast's calls");
  auto problems = request.workload ? gemm_problems(*request.workload, request.problem)
                                   : request.problem.problems();
  auto search = request.search;
  if (const auto& file = request.problem.kernel;
      request.problem.names_a_file() && !search.has_limit())
    adopt_budget(Entry(read_file(*file), *file), search);
  auto settings = search.with_defaults(problems.size());
  require_sense(request, problems, settings);
  return {std::move(problems), std::move(settings)};
}

}  // namespace tuner::app
