#include "tools/cli/flags/tune_flags.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/catalogue.hpp"
#include "kernels/spaces.hpp"
#include "kernels/spec/user_kernel.hpp"
#include "tools/app/output_guard.hpp"
#include "tools/app/programs/gemm_substitutes.hpp"
#include "tools/app/workload/workload_file.hpp"
#include "tools/cli/flags/flag_record.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner::cli {
namespace {

void require_sense(const TuneFlags& flags, const std::vector<Problem>& problems,
                   const SearchSettings& settings) {
  const bool has_one_kernel = problems.front().kernel == problems.back().kernel;
  if (!has_one_kernel && (settings.starts_file || !kernels::is_built_in_space(settings.space))) {
    throw InputError("a file for --space or --starts is for one kernel, not for a list of them");
  }
  if (flags.problem.names_a_file() &&
      (flags.for_upstream || lower_case(settings.space) != "wide")) {
    throw InputError(
        "--space and --for-upstream are for CLBlast's kernels; a T1 file holds its own space");
  }
  if (flags.for_upstream && kernels::is_native(kernels::kernel_for(problems.back())))
    throw InputError("--for-upstream is for CLBlast's kernels");
  if (flags.for_upstream && !flags.problem.given_sizes().empty()) {
    throw InputError(
        "--for-upstream uses the stock sizes, as CLBlast's database takes no others; leave the "
        "sizes out");
  }
  if (flags.output) require_output_folder(*flags.output);
}

std::vector<Problem> gemm_problems(const std::string& file, const ProblemFlags& flags) {
  if (!flags.given_sizes().empty() || flags.is_list())
    throw InputError(
        "a workload names its own sizes; with it, --precision is for the rows that name none");
  std::vector<Problem> problems;
  std::int64_t others = 0;
  for (const auto& call : read_workload(file, flags.precisions().front()).calls) {
    const auto problem =
        call.obstacle.empty() ? gemm_problem(call.shape, call.precision) : std::nullopt;
    if (!problem) ++others;
    if (problem && std::ranges::count(problems, *problem) == 0) problems.push_back(*problem);
  }
  if (problems.empty()) throw InputError(file + " has no plain Gemm call in precision 32 or 64");
  if (others > 0)
    fmt::print(stderr, "Note: gemm cannot take {} of {}.\n", counted(others, "call"), file);
  return problems;
}

}  // namespace

void TuneFlags::declare(Flags& flags) {
  problem.declare_lists(flags);
  workload.declare(flags);
  device.declare(flags);
  search.declare(flags);
  device.declare_library(flags);
  flags.option("--output", "DIR", output,
               "Also export the winners there, as CLBlast's files or in the format opencl");
  flags.toggle("--for-upstream", for_upstream,
               "Also time the stock tuners' sets, outside the budget, for CLBlast's database");
  flags.toggle("--unrestricted", unrestricted,
               "Export the winners even if they make GemmStridedBatched calls wrong");
  common.declare(flags);
  idle.declare(flags);
}

TuneFlags::Checked TuneFlags::read(bool as_stock) const {
  if (tunes_clblast_calls()) {
    if (output || exports_unrestricted())
      throw InputError(
          "CLBlast's files cannot hold a workload's sets; use 'tuner run', or 'tuner export "
          "--format header'");
    if (search.joins_other_searches()) throw InputError("a workload's search cannot be divided");
    return {{}, search.settings(1, false)};
  }
  if (workload.most_sets) throw InputError("--max-sets goes with --workload, for CLBlast's calls");
  auto problems = workload.file ? gemm_problems(*workload.file, problem) : problem.problems();
  auto adopted = search;
  if (const auto& own = problems.front().user_kernel) adopted.adopt_budget(own->t1_file().value());
  auto settings = adopted.settings(problems.size(), as_stock);
  require_sense(*this, problems, settings);
  return {std::move(problems), std::move(settings)};
}

bool TuneFlags::tunes_clblast_calls() const {
  return workload.file && lower_case(problem.kernel_name.value_or("")) != "gemm";
}

Words TuneFlags::words() const {
  auto copy = *this;
  FlagRecord record;
  copy.declare(record);
  auto words = record.words();
  words.insert(words.begin(), "tune");
  return words;
}

}  // namespace tuner::cli
