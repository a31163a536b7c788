#include "tools/app/dispatch/rules.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "kernels/catalogue.hpp"
#include "kernels/clblast/alignment.hpp"
#include "kernels/clblast/calls/forms.hpp"
#include "kernels/clblast/defaults.hpp"
#include "kernels/clblast/tables.hpp"
#include "tools/app/findings.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app {
namespace {

namespace calls = kernels::calls;
namespace clblast = kernels::clblast;
using Routines = std::vector<std::string>;
using Winners = std::vector<db::Winner>;

Configuration spanning_all(const TableSets& sets) {
  Configuration all;
  for (const auto& [table, set] : sets) all = clblast::with_table(all, table, set);
  return all;
}

bool does_the_work(const db::Winner& winner) {
  return calls::family_led_by(winner.subject.problem.kernel) != nullptr;
}

// A sweep of squares says nothing of products with a much shorter side than the threshold.
tuner_condition near(const db::Winner& winner) {
  const auto& problem = winner.subject.problem;
  if (!is_sweep(problem)) return app::near(kernels::kernel_for(problem).timed_size(problem));
  auto side =
      value_or<std::int64_t>(winner.standing.configuration, clblast::threshold_parameter, 0);
  if (winner.threshold) side = std::min(side, winner.threshold->before);
  auto condition = app::near({{"m", side}, {"n", side}, {"k", side}});
  std::ranges::fill(condition.most, 0);
  return condition;
}

bool is_near(const db::Winner& winner, const db::Winner& other) {
  auto call = features_of(other.subject.problem.arguments);
  call.routine = "x";
  const auto condition = near(winner);
  return tuner_fits(" x ", &condition, &call) != 0;
}

class GroupBuilder {
 public:
  GroupBuilder(const RuleSources& sources, const std::vector<std::string>& tables,
               Routines routines)
      : sources_(sources), routines_(std::move(routines)) {
    for (const auto& winner : sources.winners) {
      if (std::ranges::count(tables, kernels::kernel_for(winner.subject.problem).info().table) > 0)
        winners_.push_back(winner);
    }
    for (const auto* stored : sources.tables) {
      if (calls::family_of(stored->subject.problem).tables() == tables) tables_.push_back(stored);
    }
    if (winners_.empty() && tables_.empty()) return;
    for (const auto& table : tables)
      defaults_[table] = clblast::default_parameters(sources.device, sources.precision, table);
    if (!tables_.empty()) defaults_ = with(tables_.front()->dispatch.defaults);
    for (const auto& kernel : sources.sets_of(winners_)) defaults_[kernel.table] = kernel.defaults;
  }

  RuleGroup build() && {
    const auto is_spread = [](const db::StoredTable* it) {
      return calls::is_spread(it->subject.problem);
    };
    for (const auto* stored : tables_) {
      if (!is_spread(stored)) add_calls(*stored);
    }
    for (const auto* stored : tables_) {
      if (!is_spread(stored)) add_near_calls(*stored);
    }
    add_sized_winners(true);
    if (const auto spread = std::ranges::find_if(tables_, is_spread); spread != tables_.end())
      add_branches(**spread);
    add_sized_winners(false);
    auto everywhere = winners_;
    std::erase_if(everywhere, [](const db::Winner& winner) { return !winner.spread; });
    add_winners(everywhere, routines_, {});
    add_winners(winners_, {preload::any_routine}, {});
    rules_.push_back({{preload::overlapping_routine}, defaults_});
    if (std::ranges::all_of(rules_, [&](const DispatchRule& it) { return it.sets == defaults_; }))
      return {};
    return {std::move(defaults_), std::move(rules_)};
  }

 private:
  [[nodiscard]] TableSets with(const Configuration& set) const {
    auto all = defaults_;
    for (const auto& [table, values] : clblast::by_table(set)) {
      if (all.contains(table)) all[table] = values;
    }
    return all;
  }

  // The default tables count too, as another table's change can send a call to their kernels.
  void add(DispatchRule rule) {
    const bool is_direct =
        clblast::path_of(spanning_all(rule.sets)) == clblast::Path::direct && rule.table != nullptr;
    auto& alignment = rule.condition.alignment;
    for (const auto& [table, set] : rule.sets) {
      if (!is_direct || table == "XgemmDirect")
        alignment = std::max(alignment, clblast::alignment_for(set, sources_.precision));
    }
    if (alignment <= element_bytes(sources_.precision) || rule.sets == defaults_) alignment = 0;
    if (!rule.routines.empty()) rules_.push_back(std::move(rule));
  }

  void add_from(const db::StoredTable& stored, Routines routines, int set,
                tuner_condition condition) {
    const auto& values = stored.dispatch.set_at(set);
    if (set != default_set && values.contains(clblast::threshold_name)) {
      const double most = condition.most[TUNER_VOLUME];
      const double direct_below = std::pow(clblast::tiling_of(values).threshold, 3);
      condition.needs_packed = static_cast<int>(clblast::path_of(values) != clblast::Path::direct &&
                                                (most == 0 || most >= direct_below));
    }
    add({std::move(routines), set == default_set ? defaults_ : with(values), condition, &stored});
  }

  // A call that a later workload has is that one's to decide.
  void add_calls(const db::StoredTable& stored) {
    for (const auto& tuned : stored.dispatch.calls) {
      const auto routine = to_text(tuned.shape.at("routine"));
      const auto call = features_of(tuned.shape);
      if (!known_calls_.emplace(routine, call.detail).second) continue;
      tuner_condition condition{.detail = sources_.consumer == Consumer::run ? call.detail : 0};
      std::ranges::copy(call.features, std::begin(condition.least));
      std::ranges::copy(call.features, std::begin(condition.most));
      add_from(stored, {routine}, set_for(stored.dispatch, tuned, sources_.consumer), condition);
    }
  }

  // Only the first set has been checked at other shapes. For each routine one workload counts.
  void add_near_calls(const db::StoredTable& stored) {
    constexpr double clear_gain = 1.1;
    const auto& table = stored.dispatch;
    for (const auto& routine : table.single_serves) {
      if (!served_routines_.insert(routine).second) continue;
      for (auto call : table.calls) {
        call.set = 0;
        if (call.shape.at("routine") != Value(routine) ||
            clear_gain * call.ms_under(0) > call.default_ms ||
            set_for(table, call, sources_.consumer) != 0)
          continue;
        auto condition = app::near(call.shape);
        limit_padding(condition, table.sets.front());
        add_from(stored, {routine}, 0, condition);
      }
    }
  }

  void add_branches(const db::StoredTable& stored) {
    const auto& table = stored.dispatch;
    for (const auto& [condition, set] : fit_branches(table, sources_.consumer))
      add_from(stored, table.single_serves, static_cast<int>(set), condition);
    add_from(stored, table.single_serves, default_set, {});
  }

  // Each with the other kernels' winners for sizes like its own. The kernels that do the work were
  // chosen together over a spread, so they do not mix with one for a size.
  void add_sized_winners(bool of_work) {
    for (const auto& lead : winners_) {
      if (lead.spread || does_the_work(lead) != of_work ||
          !is_worth_applying(lead.standing, lead.threshold))
        continue;
      Winners together{lead};
      for (const auto& other : winners_) {
        if (!other.spread && is_near(other, lead)) together.push_back(other);
      }
      for (const auto& other : winners_) {
        if (other.spread && !(of_work && does_the_work(other))) together.push_back(other);
      }
      add_winners(together, routines_, near(lead));
    }
  }

  // From the fastest to what is safe for any call.
  void add_winners(const Winners& winners, const Routines& routines, const tuner_condition& where) {
    auto full = defaults_;
    auto restricted = defaults_;
    auto narrow = defaults_;
    auto unaffected = routines;
    for (const auto& winner : sources_.sets_of(winners)) {
      full[winner.table] = overlay(winner.defaults, winner.parameters);
      restricted[winner.table] = overlay(winner.defaults, winner.restricted);
      if (needs_no_alignment(winner)) narrow[winner.table] = restricted[winner.table];
      for (const auto& defect : winner.defects) {
        for (const auto& routine : defect.routines) std::erase(unaffected, routine);
        std::erase(unaffected, preload::any_routine);
      }
    }
    const auto suiting = [&](const TableSets& sets) {
      auto condition = where;
      if (sets != defaults_) limit_padding(condition, spanning_all(sets));
      return condition;
    };
    if (full != restricted) {
      auto condition = suiting(full);
      condition.needs_packed = 1;
      add({unaffected, full, condition});
    }
    if (restricted != narrow) add({routines, restricted, suiting(restricted)});
    rules_.push_back({routines, narrow, suiting(narrow)});
  }

  // Xgemm's restricted set reads a matrix in place only where the default does, so it is enough
  // that its vectors are no wider. Other kernels choose their paths by their widths.
  [[nodiscard]] bool needs_no_alignment(const KernelSet& winner) const {
    const auto& set = winner.restricted;
    const auto is_no_wider = [&](const char* width) {
      return set.contains(width) && set.at(width) <= winner.defaults.at(width);
    };
    if (winner.table == "Xgemm" && is_no_wider("VWM") && is_no_wider("VWN")) return true;
    return winner.table != clblast::threshold_table &&
           clblast::alignment_for(set, sources_.precision) == element_bytes(sources_.precision);
  }

  const RuleSources& sources_;
  Routines routines_;
  Winners winners_;
  std::vector<const db::StoredTable*> tables_;
  TableSets defaults_;
  std::set<std::pair<std::string, std::size_t>> known_calls_;
  std::set<std::string> served_routines_;
  std::vector<DispatchRule> rules_;
};

}  // namespace

std::string DispatchRule::routines_text() const { return " " + join(routines, " ") + " "; }

std::vector<RuleGroup> dispatch_rules(const RuleSources& sources) {
  std::vector<RuleGroup> groups;
  const auto add = [&](const std::vector<std::string>& tables, Routines routines) {
    auto group = GroupBuilder(sources, tables, std::move(routines)).build();
    if (!group.rules.empty()) groups.push_back(std::move(group));
  };
  for (const auto& family : calls::families()) add(family.tables(), family.routines());
  add({"Xconvgemm"}, {"convgemm"});
  add({"TrsvRoutine"}, {"trsv"});
  add({"Invert"}, {"trsm"});
  return groups;
}

}  // namespace tuner::app
