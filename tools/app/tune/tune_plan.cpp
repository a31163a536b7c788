#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "kernels/catalogue.hpp"
#include "kernels/native/blas/blas_call.hpp"
#include "kernels/spaces.hpp"
#include "tools/app/dispatch/substitutes.hpp"
#include "tools/app/findings.hpp"
#include "tools/app/output_guard.hpp"
#include "tools/app/tune/tune.hpp"
#include "tuner/core/entry.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app {
namespace {

constexpr const char* only_for_kernels =
    "--objective and --cold-cache are for one kernel's parameters, not for a threshold or a "
    "workload";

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
  if (request.for_upstream && !kernels::kernel_for(problems.back()).is_clblasts())
    throw InputError("--for-upstream is for CLBlast's kernels");
  if (request.for_upstream && !request.problem.sizes.empty()) {
    throw InputError(
        "--for-upstream uses the stock sizes, as CLBlast's database takes no others; leave the "
        "sizes out");
  }
  if (!request.output) return;
  require_output_folder(*request.output);
  std::set<std::string> headers;
  for (const auto& problem : problems) {
    if (const auto name = header_name(problem, true);
        problem.user_kernel && !headers.insert(name).second)
      throw InputError("two of these files would both be exported to " + name + "; rename one");
  }
}

std::vector<Problem> gemm_problems(const std::string& file, const ProblemChoice& choice) {
  if (!choice.sizes.empty() || choice.is_list())
    throw InputError(
        "a workload names its own sizes; with it, --precision is for the rows that name none");
  std::vector<Problem> problems;
  std::int64_t others = 0;
  for (const auto& call : read_workload(file, choice.first_precision()).calls) {
    const auto problem = call.obstacle.empty() && call.shape.at("routine") == Value("gemm")
                             ? kernels::native::blas_problem(call.shape, call.precision)
                             : std::nullopt;
    if (!problem) ++others;
    if (problem && std::ranges::count(problems, *problem) == 0) problems.push_back(*problem);
  }
  if (problems.empty()) throw InputError(file + " has no plain Gemm call in precision 32 or 64");
  if (others > 0) log::info("Note: gemm cannot take {} of {}.", counted(others, "call"), file);
  return problems;
}

// `all` has the native gemm and gemv too, where the result is for `run` and not for CLBlast's files
// alone.
void add_substitutes(const TuneRequest& request, std::vector<Problem>& problems) {
  if (!request.problem.names_all() || request.for_upstream ||
      lower_case(request.search.space) != "wide")
    return;
  for (const auto& each : std::vector(problems)) {
    if (each.kernel != "xgemm" && each.kernel != "xgemv") continue;
    const auto& kernel = kernels::find_kernel(each.kernel.substr(1));
    const Problem problem{kernel.name(), each.precision, kernel.info().default_arguments};
    if (can_substitute(problem) && std::ranges::count(problems, problem) == 0)
      problems.push_back(problem);
  }
}

void require_sense_for_workload(const TuneRequest& request) {
  const auto& search = request.search;
  if (request.output || request.exports_unrestricted())
    throw InputError(
        "CLBlast's files cannot hold a workload's sets; use 'tuner run', or 'tuner export --format "
        "header'");
  if (search.joins_other_searches()) throw InputError("a workload's search cannot be divided");
  if (request.problem.kernel) throw InputError("with --workload, --kernel can only be gemm");
  if (!request.problem.sizes.empty() || request.problem.is_list())
    throw InputError(
        "a workload names its own routines and sizes; with it, --precision is for the rows that "
        "name none");
  if (search.starts_file || search.fraction || search.runs ||
      !kernels::is_built_in_space(search.space))
    throw InputError(
        "--starts, --fraction, --runs and a file for --space are for one kernel, not for a "
        "workload");
}

// Gemm's threshold is found by time alone, and CLBlast's files cannot say what a set is best at.
void adopt_criterion(const TuneRequest& request, std::vector<Problem>& problems) {
  if (request.problem.names_all()) std::erase_if(problems, is_sweep);
  if (std::ranges::any_of(problems, is_sweep)) throw InputError(only_for_kernels);
  if ((request.output || request.for_upstream) &&
      std::ranges::any_of(problems, kernels::is_for_clblast))
    throw InputError("CLBlast's files hold only winners for time; 'tuner best' shows the others");
  for (auto& problem : problems) problem = with_criterion(problem, request.problem.criterion);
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

Language TunePlan::language() const {
  return std::ranges::count(problems, Language::cuda, kernels::language_of) > 0 ? Language::cuda
                                                                                : Language::opencl;
}

TunePlan plan_tuning(const TuneRequest& request) {
  const auto& criterion = request.problem.criterion;
  if (request.tunes_clblast_calls()) {
    if (!criterion.empty()) throw InputError(only_for_kernels);
    require_sense_for_workload(request);
    return {{}, request.search.with_defaults(1)};
  }
  if (request.most_sets) throw InputError("--max-sets goes with --workload, for CLBlast's calls");
  auto problems = request.workload ? gemm_problems(*request.workload, request.problem)
                                   : request.problem.problems();
  if (!criterion.empty()) {
    adopt_criterion(request, problems);
  } else if (!request.search.as_stock && !request.workload &&
             !request.problem.sizes_any_of(problems)) {
    add_substitutes(request, problems);
    for (auto& problem : problems) problem.covers_spread = true;
  }
  auto search = request.search;
  if (const auto& file = request.problem.kernel;
      request.problem.names_a_file() && problems.size() == 1 && !search.has_limit())
    adopt_budget(Entry(read_file(*file), *file), search);
  auto settings = search.with_defaults(problems.size());
  require_sense(request, problems, settings);
  return {std::move(problems), std::move(settings)};
}

}  // namespace tuner::app
