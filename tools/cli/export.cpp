#include "tools/cli/export.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

#include "db/formats/clblast.hpp"
#include "kernels/catalogue.hpp"
#include "tools/cli/target.hpp"
#include "tuner/error.hpp"
#include "tuner/files.hpp"
#include "tuner/json.hpp"
#include "tuner/text.hpp"

namespace tuner::cli {
namespace {

namespace fs = std::filesystem;

void require_one_device(const std::vector<db::Winner>& winners) {
  std::set<std::string> choices;
  std::set<std::string> ids;
  for (const auto& winner : winners) {
    const auto& device = winner.subject.device;
    if (!ids.insert(device.hardware_id()).second) continue;
    choices.insert(fmt::format("\n  {}: {} on {}", device.hardware_id(), device.name, device.host));
  }
  if (ids.size() > 1) {
    throw InputError("a folder holds one device's results; give --device a name or an id:" +
                     join({choices.begin(), choices.end()}, ""));
  }
}

// The latest for each kernel and precision. A size that gained nothing displaces none that did.
std::vector<db::Winner> one_size_each(std::vector<db::Winner> winners) {
  std::ranges::stable_partition(winners, [](const db::Winner& winner) {
    return !winner.verified || is_worth_applying(winner.standing, winner.threshold);
  });
  std::vector<db::Winner> chosen;
  std::vector<Problem> withdrawn;  // an older driver's or library's winner is no substitute
  for (const auto& winner : winners) {
    const auto& problem = winner.subject.problem;
    const auto rival = std::ranges::find_if(chosen, [&](const db::Winner& other) {
      return other.subject.problem.kernel == problem.kernel &&
             other.subject.problem.precision == problem.precision;
    });
    if (std::ranges::find(withdrawn, problem) != withdrawn.end()) continue;
    if (!winner.verified) {
      withdrawn.push_back(problem);
      fmt::print(stderr, "Left out, since it failed a later check: {}\n", to_text(problem));
    } else if (rival == chosen.end()) {
      chosen.push_back(winner);
    } else if (rival->subject.problem != problem) {
      fmt::print(stderr, "Left out for another size (choose it with -m, -n and -k): {}\n",
                 to_text(problem));
    }
  }
  return chosen;
}

// A set can be right here and still wrong in another routine or release, where the file may go.
std::vector<Trial> sound_trials(const db::Database& database, const db::Winner& winner) {
  const auto& kernel = kernels::find_kernel(winner.subject.problem.kernel);
  for (const auto& defect : kernel.defects(winner.standing.configuration)) {
    fmt::print(stderr, "Warning about the winner: {}.\n", defect.text);
  }
  auto trials = db::stored_trials(database, winner.subject);
  std::map<std::string, int> counts;
  std::erase_if(trials, [&](const Trial& trial) {
    if (is_failure(trial.status)) return true;
    if (trial.configuration == winner.standing.configuration) return false;
    const auto defects = kernel.defects(trial.configuration);
    if (!defects.empty()) ++counts[defects.front().text];
    return !defects.empty();
  });
  for (const auto& [text, count] : counts) {
    fmt::print(stderr, "Warning: {}; results left out for that: {}.\n", text, count);
  }
  return trials;
}

class Export final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"export", "Write a device's verified winners as CLBlast's result files",
            "tuner export --format clblast --output results"};
  }

  void declare(Flags& flags) override {
    flags.option("--format", "FORMAT", format_, "clblast");
    flags.option("--output", "PATH", output_, "The folder to write to");
    problem_.declare_as_filter(flags);
    device_.declare(flags);
    common_.declare(flags);
  }

  int run() override {
    if (!format_) throw InputError("--format is missing; choose from clblast");
    if (lower_case(*format_) != "clblast") {
      throw InputError(fmt::format("unknown format '{}'; choose from clblast", *format_));
    }
    if (!output_) throw InputError("--output is missing; name a folder");
    require_output_folder(*output_);
    const db::Database database(common_.database_path(), db::Access::read);
    const auto paths =
        export_for_clblast(database, select_winners(database, problem_, device_), *output_);
    fmt::print("{}\n", common_.json ? dump({{"files", paths}}, 2) : join(paths, "\n"));
    return 0;
  }

 private:
  Text format_;
  Text output_;
  ProblemFlags problem_;
  DeviceFlags device_;
  CommonFlags common_;
};

}  // namespace

void require_output_folder(const fs::path& folder) {
  if (folder.empty()) throw InputError("--output is empty; name a folder");
  auto existing = fs::absolute(folder);
  while (access(existing.c_str(), F_OK) != 0) existing = existing.parent_path();
  if (!fs::is_directory(existing) || access(existing.c_str(), W_OK) != 0) {
    throw InputError(fmt::format("cannot export to {}: {} is not a folder that you can write to",
                                 folder.string(), existing.string()));
  }
}

std::vector<std::string> export_for_clblast(const db::Database& database,
                                            const std::vector<db::Winner>& winners,
                                            const fs::path& folder) {
  require_one_device(winners);
  const auto chosen = one_size_each(winners);
  if (chosen.empty()) {
    throw JobError(fmt::format("nothing to export: {} holds no such verified winner; tune first",
                               database.path().string()));
  }
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) {
    throw JobError(
        fmt::format("cannot make the folder {}: {}; the result is stored, and 'tuner export' "
                    "writes it elsewhere",
                    folder.string(), error.message()));
  }
  std::vector<std::string> paths;
  for (const auto& winner : chosen) {
    for (const auto& file : db::clblast_files(winner, sound_trials(database, winner))) {
      paths.push_back(folder / file.name);
      if (fs::exists(paths.back())) fmt::print(stderr, "Replacing {}\n", paths.back());
      write_file(paths.back(), file.content);
    }
    if (!winner.threshold) {
      fmt::print(stderr,
                 "Warning: the run for {} ended before it settled the threshold, so the library "
                 "may bypass the winner; tune again.\n",
                 to_text(winner.subject.problem));
    }
    if (winner.threshold && !winner.threshold->winner_is_used) {
      fmt::print(stderr,
                 "Warning: the winner for {} is not used at that size, and was not timed at those "
                 "that use it.\n",
                 to_text(winner.subject.problem));
    }
    for (const auto& name : db::clblast_rival_files(winner.subject.problem)) {
      if (!fs::exists(folder / name)) continue;
      fmt::print(stderr, "Warning: remove {}, or CLBlast's scripts may prefer a result in it.\n",
                 (folder / name).string());
    }
  }
  return paths;
}

std::unique_ptr<Command> export_command() { return std::make_unique<Export>(); }

}  // namespace tuner::cli
