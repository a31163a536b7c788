#include <fmt/core.h>

#include <iostream>
#include <set>

#include "db/formats/format.hpp"
#include "kernels/catalogue.hpp"
#include "tools/app/export/clblast_folder.hpp"
#include "tools/app/export/described_space.hpp"
#include "tools/app/export/header.hpp"
#include "tools/app/export/opencl_header.hpp"
#include "tools/app/export/patch.hpp"
#include "tools/app/findings.hpp"
#include "tools/app/output_guard.hpp"
#include "tools/app/selection.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/text.hpp"

namespace tuner::cli {
namespace {

namespace fs = std::filesystem;
using Runs = std::vector<db::StoredRun>;

// These formats hold one problem on one device. Of several drivers or libraries, the latest counts.
void write_one_problem(std::ostream& out, const db::Database& database, const Runs& runs,
                       const db::Format& format) {
  std::set<std::string> choices;
  for (const auto& run : runs) {
    const auto& device = run.subject.device;
    choices.insert(fmt::format("\n  {} on {} ({})", to_text(run.subject.problem), full_name(device),
                               device.hardware_id()));
  }
  if (choices.size() > 1) {
    throw InputError(
        "this format holds one problem on one device; choose with --kernel, --precision, --device "
        "and the sizes:" +
        join({choices.begin(), choices.end()}, ""));
  }
  for (const auto& run : runs) {
    const auto trials = db::stored_trials(database, run.subject);
    if (trials.empty()) continue;
    const auto flagged = std::ranges::count_if(trials, [&](const Trial& trial) {
      return !is_failure(trial.status) &&
             !warnings(run.subject.problem, trial.configuration).empty();
    });
    if (flagged > 0)
      fmt::print(stderr,
                 "Warning: {} of these sets are known to be wrong in some routine or release; "
                 "--format csv names them.\n",
                 flagged);
    return format.write_problem(out, {database, run, trials, described_space});
  }
  throw JobError("nothing to export: these runs have no trials");
}

std::vector<db::Format> file_formats() {
  auto all = db::RegisteredFormat::all();
  std::erase_if(all, [](const db::Format& format) {
    return format.write_runs == nullptr && format.write_problem == nullptr;
  });
  return all;
}

std::string format_names() {
  std::string names = "clblast";
  for (const auto& format : file_formats()) names += ", " + format.name;
  return names + ", header, patch, opencl";
}

class Export final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"export", "Write stored results for CLBlast, for other tuners, or to keep and share",
            "tuner export --format clblast --output results\n  tuner export --format json --output "
            "results.json"};
  }

  void declare(Flags& flags) override {
    flags.option("--format", "FORMAT", format_, format_names());
    flags.option("--output", "PATH", output_,
                 "A folder for clblast; else a file, or - for standard output");
    flags.option("--source", "DIR", source_, "For patch: the folder of CLBlast's source");
    flags.option("--min-clblast", "X.Y.Z", oldest_,
                 "For header: the oldest CLBlast that it will meet (default: any)");
    flags.toggle("--unrestricted", unrestricted_,
                 "For clblast: the winners, even if they make GemmStridedBatched calls wrong");
    flags.toggle("--for-upstream", for_upstream_, "The same, for CLBlast's own database");
    problem_.declare_as_filter(flags);
    device_.declare(flags);
    common_.declare(flags);
  }

  int run() override {
    if (!format_) throw InputError("--format is missing; choose from " + format_names());
    const auto format = lower_case(*format_);
    const auto formats = file_formats();
    const auto file_format = std::ranges::find(formats, format, &db::Format::name);
    const bool is_folder = format == "clblast";
    const bool is_code = format == "header" || format == "patch" || format == "opencl";
    if (!is_folder && !is_code && file_format == formats.end()) {
      throw InputError(
          fmt::format("unknown format '{}'; choose from {}", *format_, format_names()));
    }
    if (!output_)
      throw InputError(
          fmt::format("--output is missing; name a {}", is_folder ? "folder" : "file"));
    if (source_.has_value() != (format == "patch"))
      throw InputError("--format patch and --source, the folder of CLBlast's source, go together");
    if (oldest_ && format != "header") throw InputError("--min-clblast goes with --format header");
    if ((unrestricted_ || for_upstream_) && !is_folder)
      throw InputError("--unrestricted and --for-upstream go with --format clblast");
    if (const auto* kernel = kernels::known_kernel(problem_.kernel_name.value_or(""));
        kernel != nullptr && kernels::is_native(*kernel) && (is_folder || is_code) &&
        format != "opencl")
      throw InputError(kernel->name() + " is not CLBlast's; --format opencl writes its source");
    const auto paths =
        is_folder ? write_folder()
                  : write_one_file([&](std::ostream& out, const db::Database& database) {
                      is_code ? write_code(out, database) : write_runs(out, database, *file_format);
                    });
    if (!paths.empty())
      fmt::print("{}\n", common_.json ? dump({{"files", paths}}, 2) : join(paths, "\n"));
    return 0;
  }

 private:
  [[nodiscard]] std::vector<std::string> write_folder() const {
    if (*output_ == "-") throw InputError("this format is a folder of files; name a folder");
    require_output_folder(*output_);
    const db::Database database(common_.database_path(), db::Access::read);
    return export_for_clblast(database, select_winners(database, problem_, device_), *output_,
                              {.unrestricted = unrestricted_ || for_upstream_});
  }

  void write_runs(std::ostream& out, const db::Database& database, const db::Format& format) const {
    const auto runs = select_runs(database, problem_, device_);
    if (runs.empty())
      throw JobError(
          fmt::format("nothing to export: {} holds no such results", database.path().string()));
    if (format.write_runs == nullptr) return write_one_problem(out, database, runs, format);
    format.write_runs(out, {database, runs, [](const Problem& problem, const Configuration& set) {
                              return join(warnings(problem, set), "; ");
                            }});
  }

  void write_code(std::ostream& out, const db::Database& database) const {
    if (lower_case(*format_) == "opencl") {
      out << opencl_header(select_winners(database, problem_, device_));
      return;
    }
    if (source_) return write_patch(out, database);
    const auto header =
        header_file(some_bundles(database, oldest_ ? parse_release(*oldest_) : Release()));
    if (header.omits_fastest) {
      fmt::print(stderr,
                 "Note: tuner_apply sets only parameters that are safe for any call. The header "
                 "begins with two ways to get the fastest ones.\n");
    }
    out << header.text;
  }

  void write_patch(std::ostream& out, const db::Database& database) const {
    ClblastSource source(*source_);
    const auto all = some_bundles(database, source.release());
    const auto text = patch_text(source, all);
    if (std::ranges::any_of(all,
                            [](const ExportBundle& each) { return !each.dispatch_tables.empty(); }))
      fmt::print(stderr,
                 "Note: CLBlast's tables hold one set for each kernel, so those of workloads are "
                 "left out.\n");
    if (text.empty())
      throw JobError("nothing to export: no kernel's winner would change these tables");
    out << text;
  }

  [[nodiscard]] std::vector<ExportBundle> some_bundles(const db::Database& database,
                                                       const Release& oldest) const {
    auto all = bundles(database, problem_, device_, oldest);
    if (!all.empty()) return all;
    throw JobError(
        fmt::format("nothing to export: {} holds no such winner that improves on the library's "
                    "set; tune first",
                    database.path().string()));
  }

  [[nodiscard]] std::vector<std::string> write_one_file(
      const std::function<void(std::ostream&, const db::Database&)>& write) const {
    const fs::path path = *output_;
    if (path != "-") require_output_file(path);

    const db::Database database(common_.database_path(), db::Access::read);
    if (is_standard_output(path)) {
      write(std::cout, database);
      if (!std::cout.flush()) throw JobError("cannot write to standard output");
      return {};
    }
    write_file(path, [&](std::ostream& out) { write(out, database); });
    return {path};
  }

  Text format_;
  Text output_;
  Text source_;
  Text oldest_;
  bool unrestricted_ = false;
  bool for_upstream_ = false;
  ProblemFlags problem_;
  DeviceFlags device_;
  CommonFlags common_;
};

}  // namespace

std::unique_ptr<Command> export_command() { return std::make_unique<Export>(); }

}  // namespace tuner::cli
