#include "tools/app/programs/run_plan.hpp"

#include <algorithm>
#include <set>

#include "db/result_index.hpp"
#include "kernels/catalogue.hpp"
#include "kernels/clblast/calls/forms.hpp"
#include "kernels/clblast/tables.hpp"
#include "tools/app/dispatch/rules.hpp"
#include "tools/app/dispatch/safe_sets.hpp"
#include "tools/app/dispatch/substitutes.hpp"
#include "tools/app/programs/this_machine.hpp"
#include "tools/app/selection.hpp"
#include "tools/app/workload/call_columns.hpp"

namespace tuner::app {
namespace {

// One target's, by kernel and arguments, and each list with the latest first.
struct Verdicts {
  db::Subject here;  // any of them
  std::map<std::pair<std::string, Shape>, std::vector<const db::Verdict*>> by_problem;
};

preload::Identity identity_of(const db::Subject& subject) {
  const auto& device = subject.device;
  return {device.name,
          device.platform,
          device.platform_version,
          device.driver,
          device.uuid.empty() ? std::to_string(device.index_in_platform) : device.uuid,
          subject.software.id,
          subject.software.build_options};
}

preload::Parameters parameters_of(const Configuration& set) {
  preload::Parameters parameters;
  for (const auto& [name, value] : set)
    parameters[name] = static_cast<std::size_t>(integer(set, name));
  return parameters;
}

// A set from a file can lack parameters, which its check has filled in.
const db::Verdict* pass_for(const Verdicts& verdicts, const Problem& problem,
                            const Configuration& set) {
  const auto found = verdicts.by_problem.find({problem.kernel, problem.arguments});
  if (found == verdicts.by_problem.end()) return nullptr;
  for (const auto* verdict : found->second) {
    if (std::ranges::includes(verdict->configuration, set))
      return verdict->passed ? verdict : nullptr;
  }
  return nullptr;
}

std::vector<std::string> changed_tables(const DispatchTable& dispatch) {
  auto defaults = kernels::clblast::by_table(dispatch.defaults);
  std::set<std::string> names;
  for (const auto& set : dispatch.sets) {
    for (const auto& [table, values] : kernels::clblast::by_table(set)) {
      if (values != defaults[table]) names.insert(table);
    }
  }
  return {names.begin(), names.end()};
}

// Gathers what may be applied to one target, and says why the rest may not.
class TargetPlanner {
 public:
  TargetPlanner(const db::ResultIndex& index, const Verdicts& verdicts, preload::Target& target)
      : index_(index),
        verdicts_(verdicts),
        target_(target),
        sources_{verdicts.here.device, verdicts.here.problem.precision} {
    sources_.sets_of = [this](const auto& winners) { return applicable(sets_of(winners)); };
  }

  // In the order of merit.
  void add(const std::vector<db::Winner>& winners) {
    std::map<std::string, std::set<Shape>> settled;
    std::map<std::string, std::string> refused;
    for (const auto& winner : winners) {
      const auto& problem = winner.subject.problem;
      auto& sizes = settled[problem.kernel];
      if (sizes.size() == most_sizes_of_a_kernel || sizes.contains(tuned_sizes(winner)) ||
          !is_for_target(winner) || kernels::clblast_kernel_of(problem) == nullptr)
        continue;
      const auto* pass = pass_for(verdicts_, problem, winner.standing.configuration);
      if (pass == nullptr || winner.has_failed) {
        refused.emplace(problem.kernel, winner.has_failed ? "it failed a later check" : unverified);
        continue;
      }
      sizes.insert(tuned_sizes(winner));
      auto& usable = sources_.winners.emplace_back(winner);
      usable.standing.configuration = pass->configuration;
      usable.standing.is_baseline &= winner.subject.software.id == verdicts_.here.software.id;
    }
    for (const auto& set : sets_of(sources_.winners)) {
      target_.results.push_back({set.kernel, {set.table}, set.why_kept});
      refused.erase(set.kernel);
    }
    for (const auto& [kernel, why] : refused) target_.results.push_back({kernel, {}, why});
  }

  // The latest first.
  void add(const db::StoredTable& stored) {
    if (!is_for_target(stored)) return;
    const auto& problem = stored.subject.problem;
    const auto family = to_text(problem.arguments.at("family"));
    const bool is_spread = kernels::calls::is_spread(problem);
    preload::Result result{is_spread ? "the dispatch table of " + family
                                     : "x" + family + " for the workload " +
                                           to_text(problem.arguments.at("calls"))};
    if (!is_usable(stored)) {
      result.why_kept = unverified;
      // One stands for the family, since any number can be imported.
      if (unknown_part(stored).empty() && refused_families_.insert(family).second)
        target_.results.push_back(std::move(result));
      return;
    }
    if (!adds_calls(stored)) return;
    timed_tables_.push_back(&stored);
    result.tables = changed_tables(stored.dispatch);
    result.why_kept = known_fault(stored);
    if (result.why_kept.empty()) {
      sources_.tables.push_back(&stored);
      if (stored.dispatch.sets.empty()) result.why_kept = "the default parameters are as fast";
      if (!stored.dispatch.sets.empty())
        results_[&stored] = static_cast<int>(target_.results.size());
    }
    target_.results.push_back(std::move(result));
  }

  // After the tables.
  void add_substitutes(const std::vector<db::Winner>& winners,
                       const std::vector<db::Verdict>& verdicts) {
    SubstituteSources sources{.tables = timed_tables_};
    for (const auto& winner : winners) {
      if (is_for_target(winner) && can_substitute(winner.subject.problem))
        sources.winners.push_back(&winner);
    }
    if (sources.winners.empty()) return;
    const auto device = sources_.device.id();
    for (const auto& verdict : verdicts) {
      if (can_substitute(verdict.subject.problem) && verdict.subject.device.id() == device)
        sources.verdicts.push_back(&verdict);
    }
    for (auto& substitute : substitutes(sources)) {
      preload::Result result{substitute.kernel};
      for (const auto& kernel : kernels::calls::family_led_by("x" + substitute.kernel)->kernels)
        result.tables.push_back(kernels::find_kernel(kernel).info().table);
      if (substitute.kernel == "gemm")
        result.tables.emplace_back(kernels::clblast::threshold_table);
      if (substitute.routes.empty()) {
        result.why_kept = substitute.sets.empty() ? unverified
                                                  : "it is not known to be faster than CLBlast; "
                                                    "'tuner --kernel all' times both";
      }
      substitute.result = target_.results.size();
      target_.results.push_back(std::move(result));
      if (!substitute.routes.empty()) target_.substitutes.push_back(std::move(substitute));
    }
  }

  void write_rules() {
    std::map<preload::Tables, std::size_t> places;
    for (const auto& [defaults, rules] : dispatch_rules(sources_)) {
      auto& group = target_.groups.emplace_back();
      for (const auto& rule : rules) {
        preload::Tables tables;
        for (const auto& [table, set] : rule.sets) {
          // A dispatch table's set was verified as a whole, perhaps beside other defaults.
          if (rule.table != nullptr ? rule.sets != defaults : set != defaults.at(table))
            tables[table] = parameters_of(set);
        }
        const auto [place, is_new] = places.try_emplace(tables, target_.sets.size());
        if (is_new) target_.sets.push_back(std::move(tables));
        const auto result = results_.find(rule.table);
        group.push_back({rule.routines_text(), rule.condition, place->second,
                         result == results_.end() ? -1 : result->second});
      }
    }
  }

 private:
  static constexpr const char* unverified = "it is not verified here";

  [[nodiscard]] bool is_for_target(const auto& stored) const {
    return stored.subject.problem.precision == sources_.precision &&
           is_meant_for(stored, sources_.device);
  }

  // A restricted set need not have been checked here, so the defaults take its place.
  [[nodiscard]] std::vector<KernelSet> sets_of(const std::vector<db::Winner>& winners) const {
    auto sets = kernel_sets(index_, winners);
    for (auto& set : sets) {
      if (set.why_kept.empty() && !set.defects.empty()) set.why_kept = set.defects.front().text;
      if (set.restricted != set.parameters) set.restricted = set.defaults;
    }
    return sets;
  }

  [[nodiscard]] bool is_usable(const db::StoredTable& stored) const {
    return (!stored.is_imported || (stored.verified && unknown_part(stored).empty())) &&
           std::ranges::all_of(stored.dispatch.sets, [&](const Configuration& set) {
             return pass_for(verdicts_, stored.subject.problem, set) != nullptr;
           });
  }

  // Whether it has a call that no later table of its kind has.
  bool adds_calls(const db::StoredTable& stored) {
    const auto& problem = stored.subject.problem;
    if (kernels::calls::is_spread(problem)) return spreads_.insert(problem.arguments).second;
    const auto known = calls_.size();
    for (const auto& call : stored.dispatch.calls)
      calls_.insert(call_of(call.shape, target_.precision).key());
    return calls_.size() > known;
  }

  const db::ResultIndex& index_;
  const Verdicts& verdicts_;
  preload::Target& target_;
  RuleSources sources_;
  std::vector<const db::StoredTable*> timed_tables_;  // also those that have a known fault
  std::map<const db::StoredTable*, int> results_;
  std::set<preload::Call> calls_;
  std::set<Shape> spreads_;
  std::set<std::string> refused_families_;
};

Configuration spanning(const preload::Tables& tables) {
  Configuration set;
  for (const auto& [table, parameters] : tables) {
    for (const auto& [name, value] : parameters)
      set[table + "." + name] = static_cast<std::int64_t>(value);
  }
  return set;
}

auto by_target(const Context& context, const std::vector<db::Verdict>& verdicts,
               const std::vector<db::StoredTable>& dispatch_tables, bool with_native) {
  ThisMachine machine(context);
  std::map<std::pair<preload::Identity, int>, Verdicts> all;
  const auto target_of = [&](const db::Subject& subject) -> Verdicts& {
    const auto [entry, is_new] =
        all.try_emplace({identity_of(subject), number(subject.problem.precision)});
    if (is_new) {
      entry->second.here = subject;
      entry->second.here.device.host = machine.host();
    }
    return entry->second;
  };
  for (const auto& verdict : verdicts) {
    const auto& problem = verdict.subject.problem;
    if (kernels::is_for_clblast(problem) && machine.has(verdict.subject.device))
      target_of(verdict.subject)
          .by_problem[{problem.kernel, problem.arguments}]
          .push_back(&verdict);
  }
  // A table in which CLBlast's defaults stayed has had nothing verified.
  for (const auto& stored : dispatch_tables) {
    if (with_native && !stored.is_imported && machine.has(stored.subject.device))
      target_of(stored.subject);
  }
  return all;
}

}  // namespace

Configuration set_under_run(const std::vector<preload::Target>& targets, const db::Subject& here,
                            const Shape& call) {
  const auto target = std::ranges::find_if(targets, [&](const preload::Target& each) {
    return each.identity == identity_of(here) && each.precision == number(here.problem.precision);
  });
  if (target == targets.end()) return {};
  return spanning(target->tables_for(preload::describe(call_of(call, target->precision))));
}

std::vector<preload::Target> targets_on_this_machine(const Context& context,
                                                     const db::Database& database,
                                                     Kernels allowed) {
  const db::ResultIndex index(database);
  const auto all_verdicts = index.local_verdicts();
  if (all_verdicts.empty()) return {};
  auto winners = index.winners(db::Samples::skip);
  bool with_native = false;
  bool needs_samples =
      false;  // of a winner for given sizes, which have its time on the host's clock
  for (const auto& winner : winners) {
    if (allowed == Kernels::clblast || !can_substitute(winner.subject.problem)) continue;
    with_native = true;
    needs_samples |= !winner.spread;
  }
  if (needs_samples) winners = index.winners(db::Samples::read);
  const auto dispatch_tables = index.dispatch_tables();
  order_by_merit(winners);
  std::vector<preload::Target> targets;
  for (const auto& [key, verdicts] :
       by_target(context, all_verdicts, dispatch_tables, with_native)) {
    preload::Target target{key.first, key.second};
    TargetPlanner planner(index, verdicts, target);
    planner.add(winners);
    for (const auto& stored : dispatch_tables) planner.add(stored);
    if (with_native) planner.add_substitutes(winners, all_verdicts);
    planner.write_rules();
    if (!target.results.empty()) targets.push_back(std::move(target));
  }
  return targets;
}

}  // namespace tuner::app
