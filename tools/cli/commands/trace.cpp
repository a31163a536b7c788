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
#include "tools/cli/command.hpp"
#include "tools/preload/memory_file.hpp"
#include "tools/preload/trace_file.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/text.hpp"

namespace tuner::cli {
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
  fmt::print(stderr, "tuner: saw no CLBlast call. {}\n",
             file.processes == 0 ? "The program took no preloaded library: it may be linked "
                                   "statically, be setuid, or be for another architecture."
                                 : "The program may link CLBlast statically (see 'tuner export "
                                   "--format patch'), use another "
                                   "BLAS, start its work with a cleared environment or in a "
                                   "container, or not have got to a call.");
}

class Trace final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"trace", "Record the CLBlast calls of a program, for 'tune --workload'",
            "tuner trace --output calls.csv -- ./my_program its arguments"};
  }

  void declare(Flags& flags) override {
    flags.option("--output", "FILE", output_, "The CSV file to write");
    flags.option("--db", "FILE", database_, "");  // so that a script can give it to every command
    flags.program(program_);
  }

  int run() override {
    if (!output_) throw InputError("--output is missing; name a file, such as calls.csv");
    for (const auto& word : program_) {
      note_input(word);
      note_input(word.substr(word.find('=') + 1));  // as in --input=FILE
    }
    const char* const path = std::getenv("PATH");
    std::istringstream folders(path != nullptr ? path : "");
    for (std::string folder; !program_.empty() && std::getline(folders, folder, ':');)
      note_input(std::filesystem::path(folder) / program_.front());
    require_output_file(*output_);
    return end_like(trace());
  }

 private:
  [[nodiscard]] int trace() const {
    const auto shared = preload::create_memory_file(sizeof(TraceFile));
    const auto& file = *reinterpret_cast<const TraceFile*>(shared.bytes.data());
    setenv(preload::trace_variable, shared.address.c_str(), 1);
    arrange_preload();
    const int status = supervise(program_);
    if (file.processes == 0 && could_not_start(status)) return status;

    const auto rows = merged(file);
    if (rows.empty() && std::filesystem::exists(*output_)) {
      explain_silence(file);
      fmt::print(stderr, "tuner: {} is left as it was.\n", *output_);
      return status;
    }
    write_file(*output_, [&](std::ostream& out) { write_trace(out, rows); });
    std::int64_t calls = 0;
    for (const auto& row : rows) calls += row.count;
    if (rows.empty()) {
      explain_silence(file);
    } else {
      fmt::print(stderr, "tuner: {} of {} recorded. Next: tuner tune --workload {}\n",
                 counted(calls, "call"), counted(std::ssize(rows), "shape"),
                 shell_quoted(*output_));
    }
    if (file.lost > 0) {
      fmt::print(stderr,
                 "tuner: {} later calls are not in the file, which is limited to {} shapes.\n",
                 file.lost.load(), file.records.size());
    }
    return status;
  }

  Text output_;
  Text database_;
  std::vector<std::string> program_;
};

}  // namespace

std::unique_ptr<Command> trace_command() { return std::make_unique<Trace>(); }

}  // namespace tuner::cli
