#include "tools/cli/kernel_sets.hpp"

#include <algorithm>

#include "kernels/catalogue.hpp"
#include "kernels/clblast/tables.hpp"

namespace tuner::cli {
namespace {

const db::Winner* first_of(const std::vector<db::Winner>& winners, const std::string& kernel) {
  const auto found = std::ranges::find_if(
      winners, [&](const db::Winner& winner) { return winner.subject.problem.kernel == kernel; });
  return found == winners.end() ? nullptr : &*found;
}

std::string why_kept(const db::Winner& winner) {
  if (winner.standing.is_baseline) return "the library's set is as fast";
  if (winner.threshold && !winner.threshold->winner_is_used &&
      winner.subject.problem.kernel == "xgemm")
    return "at the size that it was tuned for, the direct path is faster";
  return {};
}

}  // namespace

std::vector<KernelSet> kernel_sets(const std::vector<db::Winner>& winners) {
  const auto* xgemm = first_of(winners, "xgemm");
  const bool moves_threshold =
      xgemm != nullptr && xgemm->threshold && xgemm->threshold->after != xgemm->threshold->before;
  std::vector<KernelSet> sets;
  for (const auto* kernel : kernels::all_kernels()) {
    const auto& table = kernel->info().table;
    const auto* winner = first_of(winners, kernel->name());
    if (table == kernels::clblast::threshold_table && moves_threshold &&
        (winner == nullptr || winner->tuned_at < xgemm->tuned_at)) {
      sets.push_back({kernel->name(),
                      table,
                      {{kernels::clblast::threshold_parameter, xgemm->threshold->after}}});
    } else if (winner != nullptr) {
      sets.push_back({kernel->name(), table, winner->standing.configuration, why_kept(*winner),
                      winner->standing.is_baseline});
    }
  }
  return sets;
}

}  // namespace tuner::cli
