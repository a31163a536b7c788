#include "tools/app/export/export.hpp"

#include <fmt/core.h>

#include <ostream>
#include <set>

#include "db/formats/format.hpp"
#include "kernels/catalogue.hpp"
#include "tools/app/export/clblast_folder.hpp"
#include "tools/app/export/described_space.hpp"
#include "tools/app/export/header.hpp"
#include "tools/app/export/kernel_header.hpp"
#include "tools/app/export/patch.hpp"
#include "tools/app/findings.hpp"
#include "tools/app/output_guard.hpp"
#include "tools/app/selection.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app {
namespace {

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
      log::warning(
          "{} of these sets are known to be wrong in some routine or release; "
          "--format csv names them.",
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

void write_runs(std::ostream& out, const db::Database& database, const Selection& selection,
                const db::Format& format) {
  auto runs = select(db::stored_runs(database), selection);
  const auto has_criterion = [&](const db::StoredRun& run) {
    return criterion_of(run.subject.problem) == selection.problem.criterion;
  };
  if (!selection.problem.criterion.empty() || format.write_runs == nullptr)
    std::erase_if(runs, std::not_fn(has_criterion));
  if (runs.empty())
    throw JobError(
        fmt::format("nothing to export: {} holds no such results", database.path().string()));
  if (format.write_runs == nullptr) return write_one_problem(out, database, runs, format);
  format.write_runs(out, {database, runs, [](const Problem& problem, const Configuration& set) {
                            return join(warnings(problem, set), "; ");
                          }});
}

std::vector<ExportBundle> some_bundles(const db::Database& database, const Selection& selection,
                                       const Release& oldest) {
  auto all = bundles(database, selection, oldest);
  if (!all.empty()) return all;
  throw JobError(
      fmt::format("nothing to export: {} holds no such winner that improves on CLBlast's "
                  "default parameters in this format; 'tuner best' lists what has been tuned",
                  database.path().string()));
}

void write_patch(std::ostream& out, const db::Database& database, const Selection& selection,
                 const std::string& folder) {
  ClblastSource source(folder);
  const auto all = some_bundles(database, selection, source.release());
  const auto text = patch_text(source, all);
  if (std::ranges::any_of(all,
                          [](const ExportBundle& each) { return !each.dispatch_tables.empty(); }))
    log::info(
        "Note: CLBlast's tables hold one set for each kernel, so the dispatch tables are "
        "left out.");
  if (text.empty())
    throw JobError("nothing to export: no kernel's winner would change these tables");
  out << text;
}

// The kernel's own language decides what the header has.
bool is_kernel_header(const std::string& format) { return format == "opencl" || format == "cuda"; }

void write_code(std::ostream& out, const db::Database& database, const Selection& selection,
                const ExportRequest& request) {
  if (is_kernel_header(lower_case(request.format))) {
    out << kernel_header(select(db::winners(database, "", selection.problem.criterion), selection));
    return;
  }
  if (request.clblast_source) return write_patch(out, database, selection, *request.clblast_source);
  const auto header = header_file(
      some_bundles(database, selection,
                   request.oldest_clblast ? parse_release(*request.oldest_clblast) : Release()));
  if (header.omits_fastest) {
    log::info(
        "Note: tuner_apply sets only parameters that are safe for any call. The header "
        "begins with two ways to get the fastest ones.");
  }
  out << header.text;
}

bool is_code(const std::string& format) {
  return format == "header" || format == "patch" || is_kernel_header(format);
}

void require_fitting_options(const ExportRequest& request, const std::string& format) {
  if (request.clblast_source.has_value() != (format == "patch"))
    throw InputError("--format patch and --source, the folder of CLBlast's source, go together");
  if (request.oldest_clblast && format != "header")
    throw InputError("--min-clblast goes with --format header");
  if (request.unrestricted && format != "clblast")
    throw InputError("--unrestricted and --for-upstream go with --format clblast");
  const auto* kernel = kernels::known_kernel(request.problem.kernel.value_or(""));
  const bool is_for_clblast = format == "clblast" || format == "header" || format == "patch";
  if (is_for_clblast && !request.problem.criterion.empty())
    throw InputError("this format holds only winners for time; 'tuner best' shows the others");
  if (kernel != nullptr && !kernel->is_clblasts() && is_for_clblast)
    throw InputError(kernel->name() + " is not CLBlast's; --format opencl writes its source");
  if (request.output == "-" && format == "clblast")
    throw InputError("this format is a folder of files; name a folder");
}

}  // namespace

std::string export_formats() {
  std::string names = "clblast";
  for (const auto& format : file_formats()) names += ", " + format.name;
  return names + ", header, patch, opencl, cuda";
}

std::vector<std::string> export_results(const Context& context, const ExportRequest& request,
                                        std::ostream& stream) {
  const auto format = lower_case(request.format);
  const auto formats = file_formats();
  const auto file_format = std::ranges::find(formats, format, &db::Format::name);
  const bool is_folder = format == "clblast";
  if (!is_folder && !is_code(format) && file_format == formats.end())
    throw InputError(
        fmt::format("unknown format '{}'; choose from {}", request.format, export_formats()));
  require_fitting_options(request, format);
  const auto guard = guard_outputs(context.database);
  const auto& path = request.output;
  if (path != "-") is_folder ? require_output_folder(path) : require_output_file(path);

  const db::Database database(context.database, db::Access::read);
  const auto selection = make_selection(context, request.problem, request.device);
  if (is_folder)
    return export_for_clblast(database, select(db::winners(database), selection), path,
                              {.unrestricted = request.unrestricted});
  const auto write = [&](std::ostream& out) {
    is_code(format) ? write_code(out, database, selection, request)
                    : write_runs(out, database, selection, *file_format);
  };
  if (!is_standard_output(path)) {
    write_file(path, write);
    return {path};
  }
  write(stream);
  if (!stream.flush()) throw JobError("cannot write to standard output");
  return {};
}

}  // namespace tuner::app
