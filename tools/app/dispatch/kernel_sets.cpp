#include "tools/app/dispatch/kernel_sets.hpp"

#include <algorithm>

#include "kernels/catalogue.hpp"
#include "kernels/clblast/defaults.hpp"
#include "kernels/clblast/tables.hpp"
#include "tools/app/dispatch/safe_sets.hpp"

namespace tuner::app {
namespace {

using kernels::clblast::threshold_parameter;
using kernels::clblast::threshold_table;

const db::Winner* first_of(const std::vector<db::Winner>& winners, const std::string& kernel) {
  const auto found = std::ranges::find_if(
      winners, [&](const db::Winner& winner) { return winner.subject.problem.kernel == kernel; });
  return found == winners.end() ? nullptr : &*found;
}

std::string why_kept(const db::Winner& winner) {
  if (winner.standing.is_baseline) return "the default parameters are as fast";
  if (winner.threshold && !winner.threshold->winner_is_used &&
      winner.subject.problem.kernel == "xgemm")
    return "at the size that it was tuned for, the direct path is faster";
  return {};
}

KernelSet set_of(const db::ResultIndex& index, const db::Winner& winner) {
  const auto& kernel = kernels::kernel_for(winner.subject.problem);
  const SafeSets restriction(index, winner);
  const auto& parameters = winner.standing.configuration;
  const auto restricted = restriction.best();
  const auto broken = restriction.broken_rule(parameters);
  return {.kernel = kernel.name(),
          .table = kernel.info().table,
          .parameters = parameters,
          .why_kept = broken.empty() ? why_kept(winner) : broken,
          .was_default = winner.standing.is_baseline,
          .breaks_rule = !broken.empty(),
          .defaults = restriction.defaults(),
          .defects = restriction.lasting_defects(parameters),
          .restricted = restricted ? restricted->configuration : restriction.defaults()};
}

KernelSet settled_threshold(const db::Winner& xgemm) {
  const auto set = [](std::int64_t size) { return Configuration{{threshold_parameter, size}}; };
  const auto& threshold = *xgemm.threshold;
  return {.kernel = "gemm_routine",
          .table = threshold_table,
          .parameters = set(threshold.after),
          .defaults = set(threshold.before),
          .restricted = set(std::max(threshold.before, threshold.after))};
}

// A lower threshold sends more calls to Xgemm, and so into its set's defects, even if that is the
// default set. And it was found with Xgemm's winner, so it is of no use without.
void bind_to_xgemm(KernelSet& threshold, const KernelSet* xgemm, const db::Subject& subject) {
  if (xgemm != nullptr && xgemm->breaks_rule && threshold.why_kept.empty())
    threshold.why_kept = "it goes with xgemm's set";
  if (threshold.parameters == threshold.restricted) return;
  const bool is_applied = xgemm != nullptr && xgemm->why_kept.empty();
  auto set = xgemm == nullptr ? kernels::clblast::default_parameters(
                                    subject.device, subject.problem.precision, "Xgemm")
                              : xgemm->defaults;
  if (is_applied) set = xgemm->parameters;
  for (auto& defect : kernels::find_kernel("xgemm").defects(set)) {
    const bool goes_by_threshold = defect.routines.front().starts_with("gemm");
    if (defect.in_every_release() && (goes_by_threshold || (is_applied && !xgemm->defects.empty())))
      threshold.defects.push_back(std::move(defect));
  }
}

}  // namespace

std::vector<KernelSet> kernel_sets(const db::ResultIndex& index,
                                   const std::vector<db::Winner>& winners) {
  const auto* xgemm = first_of(winners, "xgemm");
  const bool has_threshold = xgemm != nullptr && xgemm->threshold;
  const bool moves_threshold = has_threshold && xgemm->threshold->after != xgemm->threshold->before;
  std::vector<KernelSet> sets;
  for (const auto* kernel : kernels::clblast_kernels()) {
    const auto* winner = first_of(winners, kernel->name());
    const bool goes_with_xgemm =
        kernel->info().table == threshold_table && has_threshold &&
        (moves_threshold || xgemm->spread) &&
        (winner == nullptr || std::pair(winner->verified, winner->tuned_at) <
                                  std::pair(xgemm->verified, xgemm->tuned_at));
    if (goes_with_xgemm) {
      if (moves_threshold) sets.push_back(settled_threshold(*xgemm));
    } else if (winner != nullptr) {
      sets.push_back(set_of(index, *winner));
    }
  }
  const auto find = [&](const char* table) {
    const auto found = std::ranges::find(sets, table, &KernelSet::table);
    return found == sets.end() ? nullptr : &*found;
  };
  if (auto* threshold = find(threshold_table))
    bind_to_xgemm(*threshold, find("Xgemm"), winners.front().subject);
  return sets;
}

std::vector<KernelSet> applicable(std::vector<KernelSet> sets) {
  std::erase_if(sets, [](const KernelSet& set) { return !set.why_kept.empty(); });
  return sets;
}

}  // namespace tuner::app
