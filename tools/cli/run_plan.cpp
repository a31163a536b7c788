#include "tools/cli/run_plan.hpp"

#include <sys/utsname.h>

#include <algorithm>

#include "kernels/calls/forms.hpp"
#include "kernels/catalogue.hpp"
#include "kernels/clblast/tables.hpp"
#include "kernels/native/catalogue.hpp"
#include "tools/cli/call_columns.hpp"
#include "tools/cli/gemm_substitutes.hpp"
#include "tools/cli/kernel_sets.hpp"
#include "tools/cli/selection.hpp"

namespace tuner::cli {
namespace {

using Verdicts = std::vector<db::Verdict>;  // of one target

static_assert(own_path == preload::LineupPlan::own);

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
  const auto found = std::ranges::find_if(verdicts, [&](const db::Verdict& verdict) {
    return verdict.subject.problem == problem &&
           overlay(verdict.configuration, set) == verdict.configuration;
  });
  return found != verdicts.end() && found->passed ? &*found : nullptr;
}

std::vector<preload::KernelPlan> kernel_plans(const std::vector<db::Winner>& all,
                                              const Verdicts& verdicts) {
  const auto& here = verdicts.front().subject;
  std::vector<db::Winner> winners;
  std::map<std::string, std::string> refused;
  for (const auto& winner : all) {
    const auto& problem = winner.subject.problem;
    if (problem.precision != here.problem.precision || !is_meant_for(winner, here.device) ||
        kernels::kernel_of(problem) == nullptr)
      continue;
    const auto* pass = pass_for(verdicts, problem, winner.standing.configuration);
    if (pass == nullptr || winner.has_failed) {
      refused.emplace(problem.kernel,
                      winner.has_failed ? "it failed a later check" : "it is not verified here");
      continue;
    }
    auto& usable = winners.emplace_back(winner);
    usable.standing.configuration = pass->configuration;
    usable.standing.is_baseline &= winner.subject.software.id == here.software.id;
  }
  std::vector<preload::KernelPlan> plans;
  for (const auto& [kernel, table, parameters, why_kept, is_librarys] : kernel_sets(winners)) {
    plans.push_back({kernel, table, parameters_of(parameters), why_kept});
    refused.erase(kernel);
  }
  for (const auto& [kernel, why] : refused) plans.push_back({.name = kernel, .why_kept = why});
  return plans;
}

preload::LineupPlan lineup_plan(const db::StoredLineup& stored, const Verdicts& verdicts) {
  const auto& problem = stored.subject.problem;
  const auto& lineup = stored.lineup;
  preload::LineupPlan plan{.name = "x" + kernels::calls::family_of(problem).name +
                                   " for the workload " + to_text(problem.arguments.at("calls"))};
  const auto has_passed = [&](const Configuration& set) {
    return pass_for(verdicts, problem, set) != nullptr;
  };
  if (!std::ranges::all_of(lineup.sets, has_passed)) {
    plan.why_kept = "it is not verified here";
    return plan;
  }
  for (const auto& set : lineup.sets) {
    auto& tables = plan.sets.emplace_back();
    for (const auto& [table, values] : kernels::clblast::by_table(set))
      tables[table] = parameters_of(values);
  }
  for (const auto& call : lineup.calls)
    plan.calls.emplace_back(call_of(call.shape, number(problem.precision)).key(), call.set);
  plan.single_serves = lineup.single_serves;
  return plan;
}

Configuration spanning(const preload::Tables& tables) {
  Configuration set;
  for (const auto& [table, parameters] : tables) {
    for (const auto& [name, value] : parameters)
      set[table + "." + name] = static_cast<std::int64_t>(value);
  }
  return set;
}

// They are for the last lineup's calls. One that a later workload has too is that one's to decide.
void adopt(preload::Target& target, std::vector<preload::Substitute> substitutes) {
  for (auto& substitute : substitutes) {
    const auto has_call = [&](const preload::LineupPlan& lineup) {
      return std::ranges::count(lineup.calls, substitute.key,
                                &std::pair<preload::Call, int>::first) > 0;
    };
    if (std::ranges::count_if(target.lineups, has_call) == 1)
      target.substitutes.push_back(std::move(substitute));
  }
}

auto by_target(const Verdicts& verdicts, const std::vector<db::StoredLineup>& lineups,
               GemmBy gemm) {
  utsname machine{};
  uname(&machine);
  std::map<std::pair<preload::Identity, int>, Verdicts> all;
  for (const auto& verdict : verdicts) {
    const auto& subject = verdict.subject;
    if (subject.device.host == machine.nodename &&
        kernels::native::kernel_of(subject.problem) == nullptr)
      all[{identity_of(subject), number(subject.problem.precision)}].push_back(verdict);
  }
  // A workload in which CLBlast's own sets stayed has had nothing verified.
  for (const auto& stored : lineups) {
    const auto& subject = stored.subject;
    if (gemm != GemmBy::clblast && !stored.is_imported && subject.device.host == machine.nodename)
      all.try_emplace({identity_of(subject), number(subject.problem.precision)},
                      Verdicts{{subject}});
  }
  return all;
}

// For a call that no workload has.
preload::Tables usual_tables(const preload::Target& target, const Shape& call) {
  for (const auto& lineup : target.lineups) {
    if (std::ranges::count(lineup.single_serves, to_text(call.at("routine"))) > 0)
      return lineup.sets.front();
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
  for (const auto& lineup : target->lineups) {
    for (const auto& [key, set] : lineup.calls) {
      if (key != call_of(call, target->precision).key()) continue;
      return set == own_path ? Configuration()
                             : spanning(lineup.sets.at(static_cast<std::size_t>(set)));
    }
  }
  auto usual = spanning(usual_tables(*target, call));
  const bool is_unfit = call.at("routine") == Value("gemm") &&
                        kernels::clblast::tiling_of(overlay(own, usual))
                            .is_unfit_for(kernels::calls::product_of(call),
                                          kernels::clblast::tiling_of(own).threshold);
  return is_unfit ? Configuration() : usual;
}

std::vector<preload::Target> targets_on_this_machine(const db::Database& database, GemmBy gemm) {
  std::vector<preload::Target> targets;
  database.snapshot([&] {
    const auto all_verdicts = db::local_verdicts(database);
    auto winners = db::winners(database);
    order_by_merit(winners);
    const auto lineups = db::lineups(database);
    for (const auto& [key, verdicts] : by_target(all_verdicts, lineups, gemm)) {
      preload::Target target{key.first, key.second, kernel_plans(winners, verdicts)};
      const auto& here = verdicts.front().subject;
      for (const auto& stored : lineups) {
        if (stored.subject.problem.precision != here.problem.precision ||
            !is_meant_for(stored, here.device))
          continue;
        target.lineups.push_back(lineup_plan(stored, verdicts));
        if (gemm != GemmBy::clblast)
          adopt(target, gemm_substitutes(stored, here.device, winners, all_verdicts));
      }
      if (!target.kernels.empty() || !target.lineups.empty()) targets.push_back(std::move(target));
    }
  });
  return targets;
}

}  // namespace tuner::cli
