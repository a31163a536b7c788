#include "tools/app/programs/run_plan.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <set>

#include "db/result_index.hpp"
#include "kernels/catalogue.hpp"
#include "kernels/clblast/calls/forms.hpp"
#include "kernels/clblast/tables.hpp"
#include "kernels/native/catalogue.hpp"
#include "tools/app/export/kernel_sets.hpp"
#include "tools/app/export/safe_sets.hpp"
#include "tools/app/programs/gemm_substitutes.hpp"
#include "tools/app/selection.hpp"
#include "tools/app/workload/call_columns.hpp"
#include "tuner/process/pool.hpp"

namespace tuner::app {
namespace {

// One target's, by kernel and arguments, and each list with the latest first.
struct Verdicts {
  db::Subject here;  // any of them
  std::map<std::pair<std::string, Shape>, std::vector<const db::Verdict*>> by_problem;
};

static_assert(own_path == preload::TablePlan::own);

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

std::vector<preload::KernelPlan> kernel_plans(const db::ResultIndex& index,
                                              const std::vector<db::Winner>& all,
                                              const Verdicts& verdicts) {
  const auto& here = verdicts.here;
  std::vector<db::Winner> winners;
  std::set<std::string> settled;
  std::map<std::string, std::string> refused;
  for (const auto& winner : all) {
    const auto& problem = winner.subject.problem;
    if (problem.precision != here.problem.precision || settled.contains(problem.kernel) ||
        !is_meant_for(winner, here.device) || kernels::kernel_of(problem) == nullptr)
      continue;
    const auto* pass = pass_for(verdicts, problem, winner.standing.configuration);
    if (pass == nullptr || winner.has_failed) {
      refused.emplace(problem.kernel,
                      winner.has_failed ? "it failed a later check" : "it is not verified here");
      continue;
    }
    settled.insert(problem.kernel);
    auto& usable = winners.emplace_back(winner);
    usable.standing.configuration = pass->configuration;
    usable.standing.is_baseline &= winner.subject.software.id == here.software.id;
  }
  std::vector<preload::KernelPlan> plans;
  for (auto& set : kernel_sets(index, winners)) {
    if (set.why_kept.empty() && !set.defects.empty()) set.why_kept = set.defects.front().text;
    plans.push_back({set.kernel, set.table, parameters_of(set.parameters), set.why_kept});
    refused.erase(set.kernel);
  }
  for (const auto& [kernel, why] : refused) plans.push_back({.name = kernel, .why_kept = why});
  return plans;
}

// Takes a target's dispatch tables, the latest first. A call or a routine that a later one has is
// that one's to decide, so a dispatch table keeps only what is left, and is dropped if that is
// nothing.
class TablePlanner {
 public:
  TablePlanner(preload::Target& target, const Verdicts& verdicts, const GemmSubstitutes* gemm)
      : target_(target), verdicts_(verdicts), gemm_(gemm) {}

  void add(const db::StoredTable& stored) {
    const auto& problem = stored.subject.problem;
    const auto family = to_text(problem.arguments.at("family"));
    preload::TablePlan plan{.name = "x" + family + " for the workload " +
                                    to_text(problem.arguments.at("calls"))};
    if (!is_usable(stored)) {
      plan.why_kept = "it is not verified here";
      // One stands for the family, since any number can be imported.
      if (!refused_.contains(family) && unknown_part(stored).empty()) {
        refused_.insert(family);
        target_.dispatch_tables.push_back(std::move(plan));
      }
      return;
    }
    if (!has_news(stored.dispatch)) return;
    plan.why_kept = known_fault(stored);
    if (!plan.why_kept.empty()) return target_.dispatch_tables.push_back(std::move(plan));
    fill(plan, stored);
    target_.dispatch_tables.push_back(std::move(plan));
  }

 private:
  [[nodiscard]] bool is_usable(const db::StoredTable& stored) const {
    return (!stored.is_imported || (stored.verified && unknown_part(stored).empty())) &&
           std::ranges::all_of(stored.dispatch.sets, [&](const Configuration& set) {
             return pass_for(verdicts_, stored.subject.problem, set) != nullptr;
           });
  }

  [[nodiscard]] bool has_news(const DispatchTable& dispatch) const {
    return !std::ranges::all_of(dispatch.single_serves, [&](const auto& routine) {
      return routines_.contains(routine);
    }) || !std::ranges::all_of(dispatch.calls, [&](const auto& call) {
      return calls_.contains(call_of(call.shape, target_.precision).key());
    });
  }

  void fill(preload::TablePlan& plan, const db::StoredTable& stored) {
    const auto& dispatch = stored.dispatch;
    std::map<int, int> places{{own_path, own_path}};
    const auto place_of = [&](int set) {
      const auto [place, is_new] = places.try_emplace(set, std::ssize(plan.sets));
      if (is_new) plan.sets.push_back(tables_of(dispatch.sets.at(static_cast<std::size_t>(set))));
      return place->second;
    };
    for (const auto& routine : dispatch.single_serves) {
      if (routines_.insert(routine).second) plan.single_serves.push_back(routine);
    }
    if (!plan.single_serves.empty()) place_of(0);
    for (const auto& call : dispatch.calls) {
      const auto key = call_of(call.shape, target_.precision).key();
      if (!calls_.insert(key).second) continue;
      plan.calls.emplace_back(key, place_of(call.set));
      if (gemm_ == nullptr) continue;
      if (auto substitute = gemm_->for_call(call, stored.subject.problem.precision))
        target_.substitutes.push_back(std::move(*substitute));
    }
  }

  static preload::Tables tables_of(const Configuration& set) {
    preload::Tables tables;
    for (const auto& [table, values] : kernels::clblast::by_table(set))
      tables[table] = parameters_of(values);
    return tables;
  }

  preload::Target& target_;
  const Verdicts& verdicts_;
  const GemmSubstitutes* gemm_;
  std::set<preload::Call> calls_;
  std::set<std::string> routines_;
  std::set<std::string> refused_;  // families
};

Configuration spanning(const preload::Tables& tables) {
  Configuration set;
  for (const auto& [table, parameters] : tables) {
    for (const auto& [name, value] : parameters)
      set[table + "." + name] = static_cast<std::int64_t>(value);
  }
  return set;
}

// Which stored devices this machine has. The drivers are asked only if another host name comes up,
// which is that of another machine or of an earlier container.
class ThisMachine {
 public:
  explicit ThisMachine(const Context& context) : context_(context) {
    utsname machine{};
    uname(&machine);
    host_ = machine.nodename;
  }

  [[nodiscard]] const std::string& host() const { return host_; }

  bool has(const Device& device) {
    if (device.host == host_) return true;
    if (!hardware_) {
      hardware_.emplace();
      for (const auto& present : present_devices()) hardware_->insert(present.hardware_id());
    }
    return hardware_->contains(device.hardware_id());
  }

 private:
  // Without a list, this host's results still apply.
  [[nodiscard]] std::vector<Device> present_devices() const try {
    return list_devices(context_.worker_command(), context_.stop).devices;
  } catch (const JobError&) {
    return {};
  }

  const Context& context_;
  std::string host_;
  std::optional<std::set<std::string>> hardware_;
};

auto by_target(const Context& context, const std::vector<db::Verdict>& verdicts,
               const std::vector<db::StoredTable>& dispatch_tables, GemmBy gemm) {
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
    if (kernels::native::kernel_of(problem) == nullptr && machine.has(verdict.subject.device))
      target_of(verdict.subject)
          .by_problem[{problem.kernel, problem.arguments}]
          .push_back(&verdict);
  }
  // A workload in which CLBlast's own sets stayed has had nothing verified.
  for (const auto& stored : dispatch_tables) {
    if (gemm != GemmBy::clblast && !stored.is_imported && machine.has(stored.subject.device))
      target_of(stored.subject);
  }
  return all;
}

// For a call that no workload has.
preload::Tables usual_tables(const preload::Target& target, const Shape& call) {
  for (const auto& dispatch : target.dispatch_tables) {
    if (std::ranges::count(dispatch.single_serves, to_text(call.at("routine"))) > 0)
      return dispatch.sets.front();
  }
  preload::Tables tables;
  for (const auto& kernel : target.kernels) {
    if (kernel.why_kept.empty()) tables[kernel.table] = kernel.parameters;
  }
  return tables;
}

}  // namespace

Configuration set_under_run(const std::vector<preload::Target>& targets, const db::Subject& here,
                            const Shape& call, const Configuration& own) {
  const auto target = std::ranges::find_if(targets, [&](const preload::Target& each) {
    return each.identity == identity_of(here) && each.precision == number(here.problem.precision);
  });
  if (target == targets.end()) return {};
  for (const auto& dispatch : target->dispatch_tables) {
    for (const auto& [key, set] : dispatch.calls) {
      if (key != call_of(call, target->precision).key()) continue;
      return set == own_path ? Configuration()
                             : spanning(dispatch.sets.at(static_cast<std::size_t>(set)));
    }
  }
  auto usual = spanning(usual_tables(*target, call));
  const bool is_unfit = call.at("routine") == Value("gemm") &&
                        kernels::clblast::tiling_of(overlay(own, usual))
                            .is_unfit_for(kernels::calls::product_of(call),
                                          kernels::clblast::tiling_of(own).threshold);
  return is_unfit ? Configuration() : usual;
}

std::vector<preload::Target> targets_on_this_machine(const Context& context,
                                                     const db::Database& database, GemmBy gemm) {
  const db::ResultIndex index(database);
  const auto all_verdicts = index.local_verdicts();
  if (all_verdicts.empty() && gemm == GemmBy::clblast) return {};
  auto winners = index.winners(gemm == GemmBy::clblast ? db::Samples::skip : db::Samples::read);
  const auto dispatch_tables = index.dispatch_tables();
  order_by_merit(winners);
  std::vector<preload::Target> targets;
  for (const auto& [key, verdicts] : by_target(context, all_verdicts, dispatch_tables, gemm)) {
    preload::Target target{key.first, key.second, kernel_plans(index, winners, verdicts)};
    const auto& here = verdicts.here;
    std::optional<GemmSubstitutes> substitutes;
    if (gemm != GemmBy::clblast) substitutes.emplace(here.device, winners, all_verdicts);
    TablePlanner planner(target, verdicts, substitutes ? &*substitutes : nullptr);
    for (const auto& stored : dispatch_tables) {
      if (stored.subject.problem.precision == here.problem.precision &&
          is_meant_for(stored, here.device))
        planner.add(stored);
    }
    if (!target.kernels.empty() || !target.dispatch_tables.empty())
      targets.push_back(std::move(target));
  }
  return targets;
}

}  // namespace tuner::app
