#include "tools/app/export/clblast_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "db/finalists.hpp"
#include "db/formats/clblast.hpp"
#include "db/result_index.hpp"
#include "kernels/catalogue.hpp"
#include "kernels/clblast/alignment.hpp"
#include "kernels/clblast/defaults.hpp"
#include "tools/app/dispatch/safe_sets.hpp"
#include "tools/app/findings.hpp"
#include "tools/app/selection.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app {
namespace {

namespace fs = std::filesystem;

void require_one_device(const std::vector<db::Winner>& winners) {
  // An imported winner belongs to any device of its model, so the more exactly known come first.
  std::map<std::tuple<bool, bool, std::string>, const db::Winner*> distinct;
  for (const auto& winner : winners) {
    const auto& device = winner.subject.device;
    distinct.try_emplace(
        {winner.source.has_value(), device.architecture().empty(), device.hardware_id()}, &winner);
  }
  std::vector<Device> devices;
  std::string choices;
  for (const auto& entry : distinct) {
    const auto& winner = *entry.second;
    if (std::ranges::any_of(devices,
                            [&](const Device& device) { return belongs_to(winner, device); }))
      continue;
    const auto& device = devices.emplace_back(winner.subject.device);
    choices += fmt::format("\n  {}: {} {}", device.hardware_id(), full_name(device),
                           winner.source ? "(imported)" : "on " + device.host);
  }
  if (devices.size() > 1)
    throw InputError("a folder holds one device's results; give --device a name or an id:" +
                     choices);
}

// Why a winner may not be written; empty if it may.
std::string exclusion(const db::Winner& winner) {
  const auto& problem = winner.subject.problem;
  if (winner.has_failed) return "it failed a later check";
  if (kernels::clblast_kernel_of(problem) == nullptr || !db::has_clblast_files(winner))
    return "it is no complete set for a kernel of CLBlast's";
  return unknown_part(winner);
}

// The first for each kernel and precision.
std::vector<db::Winner> one_size_each(const std::vector<db::Winner>& winners) {
  std::vector<db::Winner> chosen;
  std::set<std::string> withdrawn;  // an older driver's or library's winner is no substitute
  for (const auto& winner : winners) {
    const auto& problem = winner.subject.problem;
    const auto rival = std::ranges::find_if(chosen, [&](const db::Winner& other) {
      return other.subject.problem.kernel == problem.kernel &&
             other.subject.problem.precision == problem.precision;
    });
    if (withdrawn.contains(to_text(problem))) continue;
    if (const auto reason = exclusion(winner); !reason.empty()) {
      if (!winner.source) withdrawn.insert(to_text(problem));
      log::info("Left out, since {}: {}", reason, to_text(problem));
    } else if (rival == chosen.end()) {
      chosen.push_back(winner);
    } else if (rival->subject.problem != problem) {
      log::info("Left out for another size (choose it with -m, -n and -k): {}", to_text(problem));
    }
  }
  return chosen;
}

// A set can be right here and still wrong in another routine or release, where the file may go.
std::vector<Trial> sound_trials(const db::Database& database, const db::Winner& winner) {
  const auto& problem = winner.subject.problem;
  for (const auto& fault : warnings(problem, winner.standing.configuration)) {
    log::warning("about the winner: {}.", fault);
  }
  auto trials = db::stored_trials(database, winner.subject,
                                  winner.source ? db::Origin::imported : db::Origin::local);
  std::map<std::string, int> counts;
  std::erase_if(trials, [&](const Trial& trial) {
    if (is_failure(trial.status) || trial.measurements.empty()) return true;
    if (trial.configuration == winner.standing.configuration) return false;
    const auto faults = warnings(problem, trial.configuration);
    if (!faults.empty()) ++counts[faults.front()];
    return !faults.empty();
  });
  for (const auto& [text, count] : counts)
    log::warning("{}; results left out for that: {}.", text, count);
  return trials;
}

class Folder {
 public:
  Folder(const db::Database& database, fs::path path, const FolderOptions& options)
      : database_(database), index_(database), path_(std::move(path)), options_(options) {
    std::error_code error;
    fs::create_directories(path_, error);
    if (!error) return;
    throw JobError(
        fmt::format("cannot make the folder {}: {}; the result is stored, and 'tuner export' "
                    "writes it elsewhere",
                    path_.string(), error.message()));
  }

  void add(const db::Winner& stored) {
    const auto& problem = stored.subject.problem;
    if (problem.kernel == "gemm_routine" && has_file(problem.kernel, stored)) return;
    const auto restriction = restriction_of(stored);
    const auto winner = admitted(stored, restriction);
    if (!winner) return;
    if (!winner->verified)
      log::warning("the winner for {} is imported, and not verified here.", to_text(problem));
    // CLBlast's script takes the fastest result of a file.
    auto trials = sound_trials(database_, *winner);
    std::erase_if(trials, [&](const Trial& trial) {
      return !options_.unrestricted && !restriction.allows(trial.configuration);
    });
    for (const auto& file : db::clblast_files(*winner, trials, options_.as_stock)) write(file);
    const auto needed =
        kernels::clblast::alignment_for(winner->standing.configuration, problem.precision);
    if (needed > element_bytes(problem.precision)) alignment = std::max(alignment, needed);
    if (options_.as_stock) return;
    if (problem.kernel == "xgemm" && !winner->source) add_threshold(*winner);
    for (const auto& suffix : db::clblast_family(problem.kernel)->other_suffixes) {
      const auto rival = path_ / db::clblast_file_name(problem.kernel + suffix, problem.precision);
      if (fs::exists(rival))
        log::warning("remove {}, or CLBlast's scripts may prefer a result in it.", rival.string());
    }
  }

  std::vector<std::string> paths;
  std::size_t alignment = 0;  // that the parameters need of a buffer; 0 for none

 private:
  [[nodiscard]] SafeSets restriction_of(const db::Winner& winner) const {
    SafeSets restriction(index_, winner);
    if (db::is_known_to_lack_strided_fault(database_, winner.subject.software)) restriction.lift();
    return restriction;
  }

  // The winner, or what takes its place.
  [[nodiscard]] std::optional<db::Winner> admitted(db::Winner winner,
                                                   const SafeSets& restriction) const {
    const auto problem = to_text(winner.subject.problem);
    const auto& set = winner.standing.configuration;
    const auto defects = restriction.lasting_defects(set);
    auto fault = restriction.broken_rule(set);
    if (fault.empty() && !defects.empty() && !(options_.unrestricted && winner.verified))
      fault = defects.front().text;
    if (fault.empty() && !options_.unrestricted && !restriction.allows(set))
      fault = "it makes some GemmStridedBatched calls wrong (--unrestricted exports it)";
    if (!fault.empty()) {
      const auto best = restriction.best();
      log::info("{} the winner for {}, since {}.",
                best ? "Note: safe parameters take the place of" : "Left out:", problem, fault);
      if (!best) return std::nullopt;
      winner.standing = *best;
      winner.verified =
          best->is_baseline || index_.judge(winner.run_id, best->configuration).verified;
    }
    if (auto& threshold = winner.threshold;
        threshold && threshold->after < threshold->before && !may_lower_threshold(winner)) {
      if (fault.empty() || winner.subject.problem.kernel == "xgemm") {
        log::info(
            "Note: the threshold stays at {}, since {} makes some batched calls wrong "
            "(--unrestricted exports it).",
            threshold->before, threshold->after);
      }
      threshold->after = threshold->before;
      threshold->winner_is_used = false;
    }
    return winner;
  }

  [[nodiscard]] bool may_lower_threshold(const db::Winner& winner) const {
    const auto& [device, software, problem] = winner.subject;
    const auto xgemm = problem.kernel == "xgemm" ? winner.standing.configuration
                                                 : kernels::clblast::default_parameters(
                                                       device, problem.precision, "Xgemm");
    return options_.unrestricted || (db::is_known_to_lack_strided_fault(database_, software) &&
                                     kernels::find_kernel("xgemm").defects(xgemm).empty());
  }

  [[nodiscard]] bool has_file(const std::string& family, const db::Winner& winner) const {
    const auto path = path_ / db::clblast_file_name(family, winner.subject.problem.precision);
    return std::ranges::count(paths, path.string()) > 0;
  }

  void write(const db::ExportedFile& file) {
    const auto path = path_ / file.name;
    if (std::ranges::find(paths, path.string()) != paths.end()) return;
    if (fs::exists(path) && read_whole_file(path) != file.content)
      log::info("Replacing {}", path.string());
    write_file(path, file.content);
    paths.push_back(path);
  }

  // Xgemm's winner is of no use without one. A sweep's replaces that from the winner's one size.
  void add_threshold(const db::Winner& xgemm) {
    const auto problem = to_text(xgemm.subject.problem);
    const auto sweeps = db::winners(database_, "gemm_routine");
    const auto sweep = std::ranges::find_if(sweeps, [&](const db::Winner& winner) {
      return winner.verified && winner.threshold &&
             (xgemm.spread ? winner.tuned_at >= xgemm.tuned_at : !winner.spread) &&
             belongs_to(winner, xgemm.subject.device) &&
             winner.subject.problem.precision == xgemm.subject.problem.precision;
    });
    if (sweep != sweeps.end()) {
      if (sweep->tuned_at < xgemm.tuned_at)
        log::warning("the threshold was swept before {} was tuned; tune gemm_routine again.",
                     problem);
      if (has_file("gemm_routine", *sweep)) return;
      if (const auto safe = admitted(*sweep, restriction_of(*sweep)))
        write(db::clblast_threshold_file(*safe));
    } else if (!xgemm.threshold) {
      log::warning(
          "no threshold was settled for {}, so the library may bypass the winner; "
          "tune gemm_routine.",
          problem);
    } else {
      write(db::clblast_threshold_file(xgemm));
      if (xgemm.threshold->winner_is_used || xgemm.spread) return;
      log::warning(
          "the winner for {} is not used at that size, and was not timed at those "
          "that use it.",
          problem);
    }
  }

  const db::Database& database_;
  db::ResultIndex index_;
  fs::path path_;
  FolderOptions options_;
};

}  // namespace

std::vector<std::string> export_for_clblast(const db::Database& database,
                                            std::vector<db::Winner> winners, const fs::path& folder,
                                            const FolderOptions& options) {
  std::erase_if(winners, [](const db::Winner& winner) {
    return !kernels::is_for_clblast(winner.subject.problem);
  });
  order_by_merit(winners);
  require_one_device(winners);
  const auto chosen = one_size_each(winners);
  const auto nothing = fmt::format(
      "nothing to export: {} holds no such verified winner; tune first", database.path().string());
  if (chosen.empty()) throw JobError(nothing);
  Folder files(database, folder, options);
  for (const bool is_threshold : {false, true}) {  // that which goes with xgemm's winner counts
    for (const auto& winner : chosen) {
      if (is_sweep(winner.subject.problem) == is_threshold) files.add(winner);
    }
  }
  if (files.paths.empty()) throw JobError(nothing);
  if (files.alignment > 0) {
    log::info(
        "Note: with these parameters, the memory of a CL_MEM_USE_HOST_PTR buffer must be "
        "aligned to {} bytes.",
        files.alignment);
  }
  return files.paths;
}

}  // namespace tuner::app
