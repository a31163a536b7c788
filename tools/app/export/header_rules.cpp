#include "tools/app/export/header_rules.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "kernels/clblast/alignment.hpp"
#include "kernels/clblast/calls/forms.hpp"
#include "kernels/clblast/defaults.hpp"
#include "kernels/clblast/tables.hpp"
#include "tools/app/workload/call_columns.hpp"

namespace tuner::app {
namespace {

namespace calls = kernels::calls;
using kernels::clblast::by_table;
using Routines = std::vector<std::string>;

// tuner_select is not told a call's strides, so it cannot know whether this routine's are packed.
constexpr const char* strided_routine = "gemmstridedbatched";

const Configuration& set_at(const DispatchTable& dispatch, int index) {
  return index == own_path ? dispatch.own : dispatch.sets.at(static_cast<std::size_t>(index));
}

double plain_ms(const Assignment& call, int set) {
  const double ms = set == own_path ? call.own_ms : call.plain_ms.at(static_cast<std::size_t>(set));
  return ms > 0 ? ms : HUGE_VAL;
}

// The single set, unless it gains only by keeping scratch memory, as the header cannot.
int usual_set(const DispatchTable& dispatch) {
  double gain = 0;
  for (const auto& call : dispatch.calls) {
    if (!dispatch.single_serves.empty() && std::isfinite(plain_ms(call, 0)))
      gain += call.count * (call.own_ms - plain_ms(call, 0));
  }
  return gain > 0 ? 0 : own_path;
}

Configuration spanning_all(const TableSets& sets) {
  Configuration all;
  for (const auto& [table, set] : sets) all = kernels::clblast::with_table(all, table, set);
  return all;
}

class GroupBuilder {
 public:
  GroupBuilder(const ExportBundle& bundle, const std::vector<std::string>& tables,
               Routines routines)
      : precision_(bundle.precision), routines_(std::move(routines)) {
    for (const auto& table : tables)
      defaults_[table] = kernels::clblast::default_parameters(bundle.device, precision_, table);
    for (const auto& stored : bundle.dispatch_tables) {
      if (calls::family_of(stored.subject.problem).tables() == tables)
        dispatch_tables_.push_back(&stored.dispatch);
    }
    if (!dispatch_tables_.empty()) defaults_ = with(by_table(dispatch_tables_.front()->own));
    for (const auto& kernel : bundle.kernels) {
      if (!defaults_.contains(kernel.table)) continue;
      defaults_[kernel.table] = kernel.defaults;
      winners_.push_back(&kernel);
    }
  }

  RuleGroup build() && {
    for (const auto* dispatch : dispatch_tables_) add_tuned_calls(*dispatch);
    if (!dispatch_tables_.empty()) add_single_set(*dispatch_tables_.front());
    add_winners();
    auto all_tilings = tilings();
    drop_unchanged_tables();
    if (defaults_.empty()) return {};
    const bool sets_tiling =
        defaults_.contains("Xgemm") || defaults_.contains(kernels::clblast::threshold_table);
    if (!sets_tiling) all_tilings.clear();
    return {std::move(rules_), std::move(all_tilings)};
  }

 private:
  [[nodiscard]] std::set<Configuration> tilings() const {
    if (!defaults_.contains("Xgemm")) return {};
    const auto tiling = [](const TableSets& sets) {
      const auto* threshold = kernels::clblast::threshold_table;
      return spanning_all({{"Xgemm", sets.at("Xgemm")}, {threshold, sets.at(threshold)}});
    };
    std::set all{tiling(defaults_)};
    for (const auto& rule : rules_) all.insert(tiling(rule.sets));
    return all;
  }

  [[nodiscard]] TableSets with(const TableSets& sets) const {
    auto all = defaults_;
    for (const auto& [table, set] : sets) all[table] = set;
    return all;
  }

  // The default tables count too, as another table's change can send a call to their kernels.
  void add(HeaderRule rule) {
    for (const auto& [table, set] : rule.sets)
      rule.alignment = std::max(rule.alignment, kernels::clblast::alignment_for(set, precision_));
    if (rule.alignment <= element_bytes(precision_) || rule.sets == defaults_) rule.alignment = 0;
    if (!rule.routines.empty()) rules_.push_back(std::move(rule));
  }

  // Products that were not tuned get these sets only if they suit them.
  void add_guarded(Routines routines, const TableSets& sets) {
    Routines products;
    std::erase_if(routines, [&](const std::string& routine) {
      if (routine.starts_with("gemm") && routine != strided_routine) products.push_back(routine);
      return routine.starts_with("gemm");
    });
    if (!products.empty()) {
      const auto [tile, threshold] = kernels::clblast::tiling_of(spanning_all(sets));
      const double own = kernels::clblast::tiling_of(spanning_all(defaults_)).threshold;
      add({.routines = products, .sets = sets, .guard = {tile.m, tile.n, tile.k, threshold, own}});
    }
    add({.routines = std::move(routines), .sets = sets});
  }

  void add_tuned_calls(const DispatchTable& dispatch) {
    using enum preload::CallArgument;
    for (const auto& tuned : dispatch.calls) {
      const auto call = call_of(tuned.shape, number(precision_));
      const std::string routine(call.name());
      std::array key{call[layout], call[trans_a], call[trans_b], call[m], call[n], call[k]};
      for (auto& field : key) field = std::max(field, 0);
      if (routine == strided_routine || !tuned_calls_.emplace(routine, key).second) continue;
      add({.routines = {routine},
           .sets = with(by_table(set_at(dispatch, set_in_header(dispatch, tuned)))),
           .call = key});
    }
  }

  void add_single_set(const DispatchTable& dispatch) {
    if (usual_set(dispatch) != own_path)
      add_guarded(dispatch.single_serves, with(by_table(dispatch.sets.front())));
  }

  // From the fastest, for the calls that are known best, to what is safe for any call.
  void add_winners() {
    auto full = defaults_;
    auto restricted = defaults_;
    auto narrow = defaults_;
    auto unaffected = routines_;
    for (const auto* winner : winners_) {
      full[winner->table] = overlay(winner->defaults, winner->parameters);
      restricted[winner->table] = overlay(winner->defaults, winner->restricted);
      if (needs_no_alignment(*winner)) narrow[winner->table] = restricted[winner->table];
      for (const auto& defect : winner->defects) {
        for (const auto& routine : defect.routines) std::erase(unaffected, routine);
      }
    }
    if (full != restricted) {
      if (unaffected == routines_) {
        add({.routines = {any_routine, strided_routine},
             .sets = full,
             .needs_packed_batches = true});
      }
      add_guarded(unaffected, full);
    }
    auto all = routines_;
    all.emplace_back(any_routine);
    if (restricted != narrow) add({.routines = all, .sets = restricted});
    rules_.push_back({.routines = all, .sets = narrow});
  }

  // Xgemm's restricted set reads a matrix in place only where the default does, so it is enough
  // that its vectors are no wider. Other kernels choose their paths by their widths.
  [[nodiscard]] bool needs_no_alignment(const KernelSet& winner) const {
    const auto& set = winner.restricted;
    const auto is_no_wider = [&](const char* width) {
      return set.contains(width) && set.at(width) <= winner.defaults.at(width);
    };
    if (winner.table == "Xgemm" && is_no_wider("VWM") && is_no_wider("VWN")) return true;
    return winner.table != kernels::clblast::threshold_table &&
           kernels::clblast::alignment_for(set, precision_) == element_bytes(precision_);
  }

  void drop_unchanged_tables() {
    std::erase_if(defaults_, [&](const auto& entry) {
      const auto keeps_it = [&](const HeaderRule& rule) {
        return rule.sets.at(entry.first) == entry.second;
      };
      if (!std::ranges::all_of(rules_, keeps_it)) return false;
      for (auto& rule : rules_) rule.sets.erase(entry.first);
      return true;
    });
  }

  Precision precision_;
  Routines routines_;
  TableSets defaults_;
  std::vector<const DispatchTable*> dispatch_tables_;  // the latest first
  std::vector<const KernelSet*> winners_;
  std::set<std::pair<std::string, std::array<int, 6>>> tuned_calls_;
  std::vector<HeaderRule> rules_;
};

}  // namespace

std::vector<RuleGroup> header_rules(const ExportBundle& bundle) {
  std::vector<RuleGroup> groups;
  std::set<std::string> grouped;
  const auto add = [&](const std::vector<std::string>& tables, Routines routines) {
    grouped.insert(tables.begin(), tables.end());
    auto group = GroupBuilder(bundle, tables, std::move(routines)).build();
    if (!group.rules.empty()) groups.push_back(std::move(group));
  };
  for (const auto& family : calls::families()) add(family.tables(), family.routines());
  for (const auto& kernel : bundle.kernels) {
    if (!grouped.contains(kernel.table))
      add({kernel.table}, kernel.table == "Xconvgemm" ? Routines{"convgemm"} : Routines());
  }
  return groups;
}

int set_in_header(const DispatchTable& dispatch, const Assignment& call) {
  const int usual = usual_set(dispatch);
  const auto usual_tables = by_table(set_at(dispatch, usual));
  const auto cost_ms = [&](int set) {
    double ms = plain_ms(call, set);
    for (const auto& [table, values] : by_table(set_at(dispatch, set)))
      ms += values == usual_tables.at(table) ? 0 : 2 * dispatch.switch_ms;
    return ms;
  };
  return std::ranges::min({usual, call.set, own_path}, {}, cost_ms);
}

}  // namespace tuner::app
