#include "tools/cli/print/run_list.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tools/app/selection.hpp"
#include "tools/app/upkeep/runs.hpp"
#include "tools/cli/print/table.hpp"

namespace tuner::cli {

void print_runs(const db::Database& database, std::span<const db::StoredRun> runs, std::size_t most,
                std::FILE* to) {
  constexpr std::size_t short_id = 8;
  constexpr std::size_t to_the_minute = 16;
  constexpr std::size_t longest_name = 50;
  const auto shown = runs.first(std::min(most, runs.size()));
  Table table{{"run", "started (UTC)", "command", "trials", "device", "problem"}};
  for (const auto& run : shown) {
    const auto& device = run.subject.device;
    auto started = run.started_at.substr(0, to_the_minute);
    std::ranges::replace(started, 'T', ' ');
    table.push_back(
        {run.id.substr(0, short_id), started,
         run.command + (run.is_imported && run.command != "import" ? "*" : ""),
         std::to_string(db::run_size(database, run.id).trials),
         device.label.empty() ? shortened(device.model_name(), longest_name) : device.label,
         app::describe_problem(run)});
  }
  print_table(table, "", to);
  if (std::ranges::any_of(shown, [](const db::StoredRun& run) {
        return run.is_imported && run.command != "import";
      }))
    fmt::print(to, "* Imported or pulled from another database.\n");
  std::set<std::string> devices;
  for (const auto& run : runs.subspan(shown.size()))
    devices.insert(app::full_name(run.subject.device));
  if (!devices.empty())
    fmt::print(to, "And {} more, on {}.\n", runs.size() - shown.size(),
               printable(app::first_few(devices)));
}

}  // namespace tuner::cli
