#include "db/import.hpp"

#include <fmt/core.h>

#include <set>

#include "db/formats/clblast_source.hpp"
#include "tools/app/findings.hpp"
#include "tools/cli/flags/common_flags.hpp"
#include "tools/cli/flags/objective_flags.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::cli {
namespace {

using Outcome = db::ImportedFile::Outcome;

bool has_times(const db::ImportedFile& file) { return file.detail != db::clblast_source_format; }

class Import final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"import",
            "Store results from CLBlast, Kernel Tuner, T4, KTT, CLTune or a tuner database",
            "tuner import results.zip clblast_xgemm_1_32.json colleague.db"};
  }

  void declare(Flags& flags) override {
    flags.operands("PATH", paths_,
                   "Files, folders, and zip, tar or gzip archives; also CLBlast's source");
    flags.option("--kernel", "NAME", names_.kernel,
                 "For files that name none, such as T4 (default: the file's name)");
    flags.option("--device", "NAME", names_.device, "For files that name none");
    objective_.declare(flags);
    flags.option("--source", "NAME", names_.source, "");  // for the server
    common_.declare(flags);
  }

  int run() override {
    if (paths_.empty()) throw InputError("name a file, a folder or an archive to import");
    names_.objective = objective_.objective();
    db::Database database(common_.context().database, db::Access::write);
    bool all_is_well = true;
    for (const auto& path : paths_) {
      const auto first = std::ssize(files_);
      db::import_path(database, path, names_,
                      [&](const db::ImportedFile& file) { take_note(file); });
      // A stray file among results is no error, but a path that gives no results at all is.
      const auto has = [&](Outcome fate) {
        return std::any_of(files_.begin() + first, files_.end(),
                           [&](const auto& file) { return file.outcome == fate; });
      };
      all_is_well = all_is_well && has(Outcome::stored) && !has(Outcome::refused);
    }
    warn_of_winners(database);
    print_totals();
    return all_is_well ? 0 : bad_usage;
  }

 private:
  void take_note(const db::ImportedFile& file) {
    files_.push_back(file);
    const auto& [results, new_results, has_changes, removed_runs] = file.count;
    if (file.outcome != Outcome::stored) {
      file.outcome == Outcome::skipped
          ? log::info("Skipped {}: {}", file.name, file.detail)
          : log::error("nothing was stored of {}: {}", file.name, file.detail);
    } else if (!common_.json) {
      const auto news = new_results == results ? "" : fmt::format(", {} of them new", new_results);
      fmt::print("{}: {} ({}){}\n", file.name,
                 counted(results, has_times(file) ? "result" : "untimed set"), file.detail,
                 has_changes ? news : ", already stored");
    }
  }

  void warn_of_winners(const db::Database& database) const {
    std::set<std::string> sources;
    for (const auto& file : files_) sources.insert(std::filesystem::absolute(file.name));
    for (const auto& winner : db::run_winners(database)) {
      if (!winner.source || !sources.contains(*winner.source)) continue;
      const auto faults = app::warnings(winner.subject.problem, winner.standing.configuration);
      if (faults.empty()) continue;
      log::warning("about the winner on {} in {}: {}.", winner.subject.device.name, *winner.source,
                   faults.front());
    }
  }

  void print_totals() const {
    std::int64_t results = 0;
    std::int64_t new_results = 0;
    std::int64_t removed_runs = 0;
    Json lists{{"imported", Json::array()}, {"skipped", Json::array()}, {"refused", Json::array()}};
    for (const auto& [name, fate, detail, count] : files_) {
      results += count.results;
      new_results += count.new_results;
      removed_runs += count.removed_runs;
      if (fate == Outcome::stored) {
        lists["imported"].push_back({{"file", name},
                                     {"format", detail},
                                     {"results", count.results},
                                     {"new_results", count.new_results}});
      } else {
        lists[fate == Outcome::skipped ? "skipped" : "refused"].push_back(
            {{"file", name}, {"cause", detail}});
      }
    }
    if (common_.json) {
      lists.update(
          {{"results", results}, {"new_results", new_results}, {"removed_runs", removed_runs}});
      fmt::print("{}\n", dump(lists, 2));
    } else if (new_results > 0 && std::ranges::none_of(files_, has_times)) {
      fmt::print(
          "'tuner compare' now shows a device's nearest relatives, and searches start from "
          "them.\n");
    } else if (new_results > 0) {
      fmt::print(
          "{}. They count as not verified here until 'tuner verify' has run them on their "
          "device.\n",
          counted(new_results, "new result"));
    }
  }

  std::vector<std::string> paths_;
  db::ImportOptions names_;
  ObjectiveFlags objective_;
  CommonFlags common_;
  std::vector<db::ImportedFile> files_;
};

}  // namespace

std::unique_ptr<Command> import_command() { return std::make_unique<Import>(); }

}  // namespace tuner::cli
