#include "tools/app/programs/call_trace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ostream>
#include <span>

#include "db/formats/csv.hpp"
#include "tools/app/workload/call_columns.hpp"
#include "tuner/core/files.hpp"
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

}  // namespace

void explain_silence(const TraceFile& file) {
  log::error("saw no CLBlast call. {}",
             file.processes == 0 ? "The program took no preloaded library: it may be linked "
                                   "statically, be setuid, or be for another architecture."
                                 : "The program may link CLBlast statically (see 'tuner export "
                                   "--format patch'), use another "
                                   "BLAS, start its work with a cleared environment or in a "
                                   "container, or not have got to a call.");
}

std::int64_t count_calls(const TraceFile& file) {
  std::int64_t calls = 0;
  for (const auto& row : merged(file)) calls += row.count;
  return calls;
}

std::int64_t write_calls(const TraceFile& file, const std::string& path) {
  const auto rows = merged(file);
  write_file(path, [&](std::ostream& out) { write_trace(out, rows); });
  if (file.lost > 0) {
    log::error("{} later calls are not in the file, which is limited to {} shapes.",
               file.lost.load(), file.records.size());
  }
  return std::ssize(rows);
}

}  // namespace tuner::app
