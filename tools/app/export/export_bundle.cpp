#include "tools/app/export/export_bundle.hpp"

#include <fmt/core.h>

#include <fmt/ranges.h>
#include <algorithm>
#include <set>
#include <sstream>

#include "db/formats/clblast.hpp"
#include "kernels/catalogue.hpp"
#include "kernels/clblast/tables.hpp"
#include "tools/app/dispatch/safe_sets.hpp"
#include "tools/app/dispatch/substitutes.hpp"
#include "tools/app/selection.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app {
namespace {

// Those of every release are left to the header's rules and the patch, which go by the routine.
std::string exclusion(const std::vector<kernels::Defect>& defects, const Release& oldest) {
  for (const auto& defect : defects) {
    if (oldest < defect.mended_in) return defect.text + " (see --min-clblast)";
  }
  return {};
}

std::string exclusion(const db::Winner& winner, const Release& oldest) {
  const auto& problem = winner.subject.problem;
  const auto* kernel = kernels::clblast_kernel_of(problem);
  if (winner.has_failed) return "it failed a later check";
  if (kernel == nullptr || !db::has_clblast_files(winner))
    return "it is no complete set for a kernel of CLBlast's";
  if (auto unknown = unknown_part(winner); !unknown.empty()) return unknown;
  return exclusion(kernel->defects(winner.standing.configuration), oldest);
}

std::string exclusion(const db::StoredTable& stored, const Release& oldest) {
  if (stored.has_failed) return "a set failed a later check";
  for (const auto& set : stored.dispatch.sets) {
    const auto defects =
        kernels::find_kernel("xgemm").defects(kernels::clblast::by_table(set)["Xgemm"]);
    if (auto reason = exclusion(defects, oldest); !reason.empty()) return reason;
  }
  if (auto fault = known_fault(stored); !fault.empty()) return fault;
  if (stored.is_imported)
    log::warning("the sets for {} on {} are imported.", to_text(stored.subject.problem),
                 full_name(stored.subject.device));
  return {};
}

// Otherwise it would take the place of the threshold that was measured with a verified Xgemm.
bool is_unverified_rival(const db::Winner& winner, const std::vector<db::Winner>& usable) {
  return !winner.verified && winner.subject.problem.kernel == "gemm_routine" &&
         std::ranges::any_of(usable, [](const db::Winner& other) {
           return other.verified && other.threshold.has_value();
         });
}

bool is_left_out(const db::Subject& subject, const std::string& reason) {
  if (!reason.empty())
    log::info("Left out, since {}: {} on {}", reason, to_text(subject.problem),
              full_name(subject.device));
  return !reason.empty();
}

// That of a set's own run counts, and that of any check here that it has passed.
std::vector<std::string> common_drivers(const std::vector<db::Verdict>& verdicts,
                                        const std::vector<db::Winner>& winners,
                                        const std::vector<db::StoredTable>& dispatch_tables) {
  std::optional<std::vector<std::string>> common;
  const auto narrow = [&](const db::Subject& subject, const Configuration& set) {
    std::vector<std::string> drivers;
    for (const auto& verdict : verdicts) {
      if (verdict.passed && verdict.configuration == set &&
          verdict.subject.problem == subject.problem &&
          verdict.subject.device.model() == subject.device.model())
        drivers.push_back(verdict.subject.device.driver);
    }
    drivers.push_back(subject.device.driver);
    keep_common(common, drivers);
  };
  for (const auto& winner : winners) narrow(winner.subject, winner.standing.configuration);
  for (const auto& stored : dispatch_tables) {
    for (const auto& set : stored.dispatch.sets) narrow(stored.subject, set);
  }
  return common.value_or(std::vector<std::string>());
}

void add_sets_and_rules(ExportBundle& bundle, const db::ResultIndex& index,
                        const std::vector<db::Winner>& winners) {
  bundle.kernels = kernel_sets(index, winners);
  for (const auto& set : bundle.kernels) {
    if (set.breaks_rule)
      log::info("Left out, since {}: {} on {}", set.why_kept, set.kernel, full_name(bundle.device));
  }
  std::ranges::copy_if(bundle.kernels, std::back_inserter(bundle.defaults),
                       &KernelSet::was_default);
  bundle.kernels = applicable(std::move(bundle.kernels));
  RuleSources sources{bundle.device, bundle.precision, Consumer::header, winners};
  for (const auto& stored : bundle.dispatch_tables) sources.tables.push_back(&stored);
  sources.sets_of = [&](const auto& some) { return applicable(kernel_sets(index, some)); };
  bundle.rules = dispatch_rules(sources);
}

// Only sets that have been verified with this database.
void add_substitutes(ExportBundle& bundle, const std::vector<db::Winner>& winners,
                     const std::vector<db::Verdict>& verdicts,
                     const std::vector<db::StoredTable>& tables) {
  const auto is_for_bundle = [&](const db::Subject& subject) {
    return subject.problem.precision == bundle.precision &&
           subject.device.model() == bundle.device.model();
  };
  SubstituteSources sources{Consumer::header};
  for (const auto& winner : winners) {
    if (is_for_bundle(winner.subject) && can_substitute(winner.subject.problem))
      sources.winners.push_back(&winner);
  }
  for (const auto& verdict : verdicts) {
    if (is_for_bundle(verdict.subject)) sources.verdicts.push_back(&verdict);
  }
  for (const auto& stored : tables) {
    if (is_for_bundle(stored.subject)) sources.tables.push_back(&stored);
  }
  bundle.substitutes = substitutes(sources);
  std::erase_if(bundle.substitutes,
                [](const preload::Substitute& it) { return it.routes.empty(); });
}

}  // namespace

void keep_common(std::optional<std::vector<std::string>>& common,
                 const std::vector<std::string>& drivers) {
  if (!common) common = drivers;
  std::erase_if(*common, [&](const auto& each) { return std::ranges::count(drivers, each) == 0; });
}

Release parse_release(const std::string& text) {
  Release release;
  std::istringstream parts(text);
  for (std::string part; std::getline(parts, part, '.');)
    release.push_back(parse_number<int>(part).value_or(-1));
  if (release.empty() || std::ranges::min(release) < 0)
    throw InputError(fmt::format("a release of CLBlast looks like 1.6.3, not '{}'", text));
  return release;
}

std::vector<ExportBundle> bundles(const db::Database& database, const Selection& selection,
                                  const Release& oldest) {
  using Key = std::pair<std::string, Precision>;
  std::map<Key, ExportBundle> all;
  std::map<Key, std::vector<db::Winner>> usable;
  const auto key_of = [&](const db::Subject& subject) {
    return all
        .try_emplace({subject.device.model(), subject.problem.precision},
                     ExportBundle{subject.device, subject.problem.precision})
        .first->first;
  };
  const db::ResultIndex index(database);
  auto winners = select(index.winners(), selection);
  order_by_merit(winners);
  // An older driver's winner is no substitute.
  std::map<std::pair<Key, std::string>, std::set<Shape>> settled;
  for (const auto& winner : winners) {
    const auto& subject = winner.subject;
    if (can_substitute(subject.problem)) key_of(subject);
    if (!kernels::is_for_clblast(subject.problem)) continue;
    auto& sizes = settled[{key_of(subject), subject.problem.kernel}];
    if (sizes.size() == most_sizes_of_a_kernel || !sizes.insert(tuned_sizes(winner)).second ||
        is_left_out(subject, exclusion(winner, oldest)))
      continue;
    if (is_unverified_rival(winner, usable[key_of(subject)])) {
      is_left_out(subject, "it is imported, and a threshold was measured here");
      continue;
    }
    if (!winner.verified)
      log::warning("the winner for {} on {} is imported, and not verified here.",
                   to_text(subject.problem), full_name(subject.device));
    usable[key_of(subject)].push_back(winner);
  }
  const auto tables = select(index.dispatch_tables(), selection);
  for (const auto& stored : tables) {
    if (!stored.dispatch.sets.empty() && !is_left_out(stored.subject, exclusion(stored, oldest)))
      all[key_of(stored.subject)].dispatch_tables.push_back(stored);
  }
  const auto verdicts = index.local_verdicts();
  std::vector<ExportBundle> found;
  for (auto& [key, bundle] : all) {
    bundle.drivers = common_drivers(verdicts, usable[key], bundle.dispatch_tables);
    add_sets_and_rules(bundle, index, usable[key]);
    add_substitutes(bundle, winners, verdicts, tables);
    if (!bundle.kernels.empty() || !bundle.rules.empty() || !bundle.substitutes.empty())
      found.push_back(std::move(bundle));
  }
  return found;
}

}  // namespace tuner::app
