#include "tools/app/dispatch/safe_sets.hpp"

#include <algorithm>
#include <set>

#include "db/finalists.hpp"
#include "kernels/catalogue.hpp"
#include "kernels/clblast/calls/forms.hpp"
#include "kernels/clblast/defaults.hpp"
#include "kernels/clblast/tables.hpp"
#include "kernels/spaces.hpp"

namespace tuner::app {
namespace {

std::string rule_broken_by(const kernels::Kernel& kernel, Precision precision,
                           const Configuration& set) {
  const auto rule = kernels::broken_rule(
      {kernel.name(), precision, kernel.info().default_arguments}, nullptr, set);
  return rule.empty() ? rule : "it breaks the rule " + rule;
}

std::set<std::string> routines_on_indirect_path(const db::StoredTable& stored, int index) {
  const auto& dispatch = stored.dispatch;
  const auto& set = dispatch.sets[static_cast<std::size_t>(index)];
  const double threshold = kernels::clblast::tiling_of(set).threshold;
  std::set<std::string> routines;
  const bool serves_others = index == 0 || kernels::calls::is_spread(stored.subject.problem);
  if (serves_others && threshold < kernels::clblast::always_direct)
    routines.insert(dispatch.single_serves.begin(), dispatch.single_serves.end());
  for (const auto& call : dispatch.calls) {
    if (call.set == index && (kernels::calls::is_always_indirect(call.shape) ||
                              !kernels::calls::product_of(call.shape).is_below(threshold)))
      routines.insert(to_text(call.shape.at("routine")));
  }
  return routines;
}

}  // namespace

SafeSets::SafeSets(const db::ResultIndex& index, const db::Winner& winner)
    : index_(index), winner_(winner), kernel_(kernels::kernel_for(winner.subject.problem)) {
  const auto& [device, software, problem] = winner.subject;
  if (!winner.source) defaults_ = db::stored_baseline(index.database(), winner.run_id);
  if (defaults_.empty())
    defaults_ =
        kernels::clblast::default_parameters(device, problem.precision, kernel_.info().table);
  conditions_ = kernel_.restriction(defaults_);
}

bool SafeSets::allows(const Configuration& set) const {
  return lasting_defects(set).empty() && kernels::meets(overlay(defaults_, set), conditions_);
}

std::optional<Standing> SafeSets::best() const {
  const auto is_sound = [&](const Configuration& set) {
    return allows(set) && broken_rule(set).empty();
  };
  if (is_sound(winner_.standing.configuration)) return winner_.standing;
  for (auto& standing : db::sound_finalists(index_, winner_)) {
    if (is_sound(standing.configuration)) return std::move(standing);
  }
  if (!winner_.source) return std::nullopt;

  auto trials = db::stored_trials(index_.database(), winner_.subject, db::Origin::imported);
  std::erase_if(trials, [](const Trial& trial) {
    return trial.status != Status::ok || trial.measurements.empty();
  });
  const auto time_ms = [](const Trial& trial) {
    return median_ms(trial.measurements.front().samples);
  };
  std::ranges::stable_sort(trials, {}, time_ms);
  const auto trial = std::ranges::find_if(trials, [&](const Trial& each) {
    return is_sound(each.configuration) &&
           !index_.judge(winner_.run_id, each.configuration).has_failed;
  });
  if (trial == trials.end()) return std::nullopt;
  return Standing{.configuration = trial->configuration,
                  .time_ms = time_ms(*trial),
                  .samples = trial->measurements.front().samples};
}

std::vector<kernels::Defect> SafeSets::lasting_defects(const Configuration& set) const {
  return kernel_.lasting_defects(set, defaults_);
}

std::string SafeSets::broken_rule(const Configuration& set) const {
  const auto whole = overlay(defaults_, set);
  return whole == defaults_ ? ""
                            : rule_broken_by(kernel_, winner_.subject.problem.precision, whole);
}

std::string known_fault(const db::StoredTable& stored) {
  const auto& dispatch = stored.dispatch;
  const auto& problem = stored.subject.problem;
  const auto& family = kernels::calls::family_of(problem);
  auto own = kernels::clblast::by_table(dispatch.defaults);
  for (int index = 0; index < std::ssize(dispatch.sets); ++index) {
    auto tables = kernels::clblast::by_table(dispatch.sets[static_cast<std::size_t>(index)]);
    for (const auto* kernel : kernels::clblast_kernels()) {
      const auto& table = kernel->info().table;
      if (!tables.contains(table) || tables[table] == own[table]) continue;
      if (auto rule = rule_broken_by(*kernel, problem.precision, tables[table]); !rule.empty())
        return rule;
      if (family.has_paths()) continue;  // there it matters which routines reach the kernel
      if (const auto found = kernel->lasting_defects(tables[table], own[table]); !found.empty())
        return found.front().text;
    }
    if (!family.has_paths()) continue;
    const auto routines = routines_on_indirect_path(stored, index);
    for (const auto& defect : kernels::find_kernel("xgemm").defects(tables["Xgemm"])) {
      const auto is_served = [&](const std::string& name) { return routines.contains(name); };
      if (defect.in_every_release() && std::ranges::any_of(defect.routines, is_served))
        return defect.text;
    }
  }
  return {};
}

}  // namespace tuner::app
