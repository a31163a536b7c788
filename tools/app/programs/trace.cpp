#include "tools/app/programs/trace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ostream>
#include <span>
#include <sstream>

#include "db/formats/csv.hpp"
#include "tools/app/output_guard.hpp"
#include "tools/app/programs/launch.hpp"
#include "tools/app/values.hpp"
#include "tools/app/workload/call_columns.hpp"
#include "tools/preload/memory_file.hpp"
#include "tools/preload/trace_file.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app {
namespace {

using preload::CallArgument;
using preload::TraceFile;

struct Counted {
  Shape cells;
  std::int64_t count = 0;
};

// Over all processes, in the order of their first calls.
std::vector<Counted> merged(const TraceFile& file) {
  std::vector<Counted> rows;
  std::map<Shape, std::size_t> places;
  for (const auto& record :
       std::span(file.records).first(std::min<std::size_t>(file.taken, file.records.size()))) {
    const auto count = static_cast<std::int64_t>(record.count);
    if (count == 0) continue;
    const auto cells =
        overlay(shape_of(record.call), {{"precision", std::int64_t{record.call.precision}},
                                        {"device", std::string(record.device.data())},
                                        {"library", std::string(record.library.data())}});
    const auto [place, is_new] = places.emplace(cells, rows.size());
    if (is_new) rows.push_back({cells});
    rows[place->second].count += count;
  }
  return rows;
}

void write_trace(std::ostream& out, const std::vector<Counted>& rows) {
  std::vector<Value> columns{std::string("routine"), std::string("precision")};
  for (std::size_t i = 0; i < preload::field_names.size(); ++i) {
    const std::string name(preload::field_names[i]);
    const auto has_it = [&](const Counted& row) { return row.cells.contains(name); };
    if (static_cast<CallArgument>(i) < CallArgument::stride_a || std::ranges::any_of(rows, has_it))
      columns.emplace_back(name);
    if (static_cast<CallArgument>(i) == CallArgument::k) columns.emplace_back(std::string("count"));
  }
  columns.insert(columns.end(), {std::string("device"), std::string("library")});
  db::write_csv_row(out, columns);
  for (auto [cells, count] : rows) {
    cells["count"] = count;
    std::vector<Value> line;
    for (const auto& column : columns)
      line.push_back(cells.try_emplace(to_text(column), std::string()).first->second);
    db::write_csv_row(out, line);
  }
}

void explain_silence(const TraceFile& file) {
  log::error("saw no CLBlast call. {}",
             file.processes == 0 ? "The program took no preloaded library: it may be linked "
                                   "statically, be setuid, or be for another architecture."
                                 : "The program may link CLBlast statically (see 'tuner export "
                                   "--format patch'), use another "
                                   "BLAS, start its work with a cleared environment or in a "
                                   "container, or not have got to a call.");
}

}  // namespace

SubprocessResult trace(const Context& context, const Words& program, const std::string& output) {
  const auto guard = guard_outputs(context.database);
  for (const auto& word : program) {
    note_input(word);
    note_input(word.substr(word.find('=') + 1));  // as in --input=FILE
  }
  const char* const path = std::getenv("PATH");
  std::istringstream folders(path != nullptr ? path : "");
  for (std::string folder; !program.empty() && std::getline(folders, folder, ':');)
    note_input(std::filesystem::path(folder) / program.front());
  require_output_file(output);
  const auto shared = preload::create_memory_file(sizeof(TraceFile));
  const auto& file = *reinterpret_cast<const TraceFile*>(shared.bytes.data());
  setenv(preload::trace_variable, shared.address.c_str(), 1);
  arrange_preload(context);
  auto ending = supervise(program);

  const auto rows = merged(file);
  if (rows.empty() && std::filesystem::exists(output)) {
    explain_silence(file);
    log::info("tuner: {} is left as it was.", output);
    return ending;
  }
  write_file(output, [&](std::ostream& out) { write_trace(out, rows); });
  std::int64_t calls = 0;
  for (const auto& row : rows) calls += row.count;
  if (rows.empty()) {
    explain_silence(file);
  } else {
    log::info("tuner: {} of {} recorded. Next: tuner tune --workload {}", counted(calls, "call"),
              counted(std::ssize(rows), "shape"), shell_quoted(output));
  }
  if (file.lost > 0) {
    log::error("{} later calls are not in the file, which is limited to {} shapes.",
               file.lost.load(), file.records.size());
  }
  return ending;
}

}  // namespace tuner::app
