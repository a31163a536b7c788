#include "tools/cli/tune_flags.hpp"

#include "kernels/source/kernel.hpp"
#include "kernels/spaces.hpp"
#include "tools/cli/flag_record.hpp"
#include "tools/cli/output_path.hpp"
#include "tuner/error.hpp"
#include "tuner/text.hpp"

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
  if (flags.for_upstream && !flags.problem.given_sizes().empty()) {
    throw InputError(
        "--for-upstream uses the stock sizes, as CLBlast's database takes no others; leave the "
        "sizes out");
  }
  if (flags.output) require_output_folder(*flags.output);
}

}  // namespace

void TuneFlags::declare(Flags& flags) {
  problem.declare_lists(flags);
  workload.declare(flags);
  device.declare(flags);
  search.declare(flags);
  device.declare_library(flags);
  flags.option("--output", "DIR", output,
               "Also export the winners there, as CLBlast's files or a T1 kernel's header");
  flags.toggle("--for-upstream", for_upstream,
               "Also time the stock tuners' sets, outside the budget, for CLBlast's database");
  common.declare(flags);
  idle.declare(flags);
}

TuneFlags::Checked TuneFlags::read(bool as_stock) const {
  if (workload.file) {
    if (output || for_upstream)
      throw InputError(
          "CLBlast's files cannot hold a workload's sets; use 'tuner run', or 'tuner export "
          "--format header'");
    if (search.joins_other_searches()) throw InputError("a workload's search cannot be divided");
    return {{}, search.settings(1, false)};
  }
  if (workload.most_sets) throw InputError("--max-sets goes with --workload");
  auto problems = problem.problems();
  auto adopted = search;
  if (const auto* own = kernels::source::SourceKernel::of(problems.front()))
    adopted.adopt_budget(own->specification().file);
  auto settings = adopted.settings(problems.size(), as_stock);
  require_sense(*this, problems, settings);
  return {std::move(problems), std::move(settings)};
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
