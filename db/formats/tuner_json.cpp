#include "db/formats/tuner_json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ostream>

#include "db/formats/format.hpp"
#include "db/formats/json_reader.hpp"
#include "db/formats/json_view.hpp"
#include "tuner/core/threshold.hpp"

namespace tuner::db {
namespace {

constexpr const char* format_name = "tuner-results";
constexpr int format_version = 1;

enum class Type { text, integer, real, json };

struct Column {
  const char* name;
  Type type = Type::text;
  void (*check)(JsonView) = nullptr;
};

struct Table {
  std::string name;
  std::string order;
  std::vector<Column> columns;  // in the schema's order
  void (*check)(JsonView row) = nullptr;
};

template <typename Held>
void is(JsonView value) {
  static_cast<void>(value.json().get<Held>());
}

void require(bool holds, const char* message) {
  if (!holds) throw InputError(message);
}

// A trial's columns are checked without converting them, as there can be a million trials.
void check_values(JsonView values) {
  for (const auto member : values.members()) static_cast<void>(member.value());
}

double least_host_ms(JsonView samples) {
  std::optional<double> least;
  for (const auto sample : samples.elements()) {
    static_cast<void>(sample.at(0).real());
    least = std::min(least.value_or(HUGE_VAL), sample.at(1).real());
  }
  return least.value_or(0);
}

void check_samples(JsonView samples) {
  require(least_host_ms(samples) > 0, "it needs samples, each with a time on the host's clock");
}

void check_measurements(JsonView measurements) {
  for (const auto measurement : measurements.elements()) {
    for (const auto member : measurement.members()) {
      if (member.key() == "shape") check_values(member);
      if (member.key() == "samples") least_host_ms(member);
      if (member.key() == "scratch_bytes") static_cast<void>(member.real());
    }
  }
}

// A benchmark stores a slowdown, and a client's answer without a time, as trials.
bool is_of_benchmark(JsonView row) {
  std::string names;
  for (const auto member : row.at("configuration").members()) names += member.key();
  return names == "casecolumn";
}

void check_trial(JsonView row) {
  const bool is_timed = !is_failure(parse_status(row.at("status").text())) &&
                        row.at("purpose").text() != "verification" && !is_of_benchmark(row);
  if (is_timed) check_samples(row.at("measurements").at(0).at("samples"));
}

const std::vector<Table>& tables() {
  using enum Type;
  const Column run{"run_id"};
  const Column configuration{"configuration", json, check_values};
  const auto precision = [](JsonView value) {
    if (value.integer() != 0) parse_precision(dump(value.json()));
  };
  const auto positive = [](JsonView value) { require(value.real() > 0, "it must be above 0"); };
  static const std::vector<Table> all{
      {"devices",
       "id",
       {{"id"},
        {"hardware"},
        {"model"},
        {"name"},
        {"host"},
        {"driver"},
        {"description", json, is<Device>}}},
      {"runs",
       "id",
       {{"id"},
        {"started_at"},
        {"command"},
        {"tuner_version"},
        {"boot_id"},
        {"device_id"},
        {"kernel"},
        {"precision", integer, precision},
        {"arguments", json, check_values},
        {"software_id"},
        {"software_path"},
        {"build_options"},
        {"settings", json, check_values}}},
      {"run_ends", "run_id", {run, {"ended_at"}}},
      {"launches", "configuration", {run, configuration}},
      {"trials",
       "sequence",
       {run,
        {"sequence", integer},
        {"purpose"},
        configuration,
        {"status"},
        {"cause"},
        {"at_s", real},
        {"build_s", real},
        {"device_s", real},
        {"time_ms", real},
        {"measurements", json, check_measurements}},
       check_trial},
      {"finals",
       "heat, rank",
       {run,
        {"heat", integer},
        {"rank", integer},
        configuration,
        {"is_baseline", integer},
        {"clock"},
        {"time_ms", real, positive},
        {"spread", real},
        {"samples", json, check_samples}}},
      {"thresholds", "run_id", {run, {"threshold", json, is<Threshold>}}},
      {"lineups", "run_id", {run, {"lineup", json, is<DispatchTable>}}}};
  return all;
}

Json cell_json(const Column& column, const Row& row) {
  if (row.is_null(column.name)) return nullptr;
  switch (column.type) {
    case Type::text:
      return row.text(column.name);
    case Type::integer:
      return row.integer(column.name);
    case Type::real:
      return row.real(column.name);
    default:
      return read_json(row.text(column.name));
  }
}

Json row_json(const Table& table, const Row& row) {
  Json::object_t cells;
  for (const auto& column : table.columns) cells.emplace(column.name, cell_json(column, row));
  return cells;
}

Binding read_cell(const Table& table, const Column& column, JsonView value) {
  if (column.check != nullptr) column.check(value);
  if (value.json().is_null() && table.name == "trials" && value.key() == "time_ms") return nullptr;
  switch (column.type) {
    case Type::text:
      return std::string(value.text());
    case Type::integer:
      return value.integer();
    case Type::real:
      return value.real();
    default:
      return dump(value.json());
  }
}

void store_row(const Table& table, JsonView row, ImportWriter& writer) {
  Bindings cells;
  cells.reserve(table.columns.size());
  for (const auto& column : table.columns) {
    const auto value = row.at(column.name);
    try {
      cells.push_back(read_cell(table, column, value));
    } catch (const std::exception& error) {
      const auto cause = plain_reason(error);
      throw InputError(cause.starts_with(column.name) ? cause : column.name + (": " + cause));
    }
  }
  if (table.check != nullptr) table.check(row);
  writer.add_row(table.name, std::move(cells));
}

class TunerJsonFile final : public Reader {
 public:
  explicit TunerJsonFile(const InputFile& file) : writer_(*file.writer) {}

  [[nodiscard]] std::string format() const override { return "tuner's JSON"; }
  [[nodiscard]] bool has_list(const std::string& key) const override {
    return find(key) != tables().end();
  }
  [[nodiscard]] bool recognises(const Json& head) const override {
    return head.contains("format") && head["format"] == format_name;
  }
  void take(const std::string& list, JsonView row) override {
    store_row(*find(list), row, writer_);
  }
  void finish(const Json& /*head*/) override {}

  void check_version(const Json& head) const override {
    if (head.at("version") == format_version) return;
    throw InputError(fmt::format(
        "it has version {} of the format, and this tuner reads version {}; update tuner",
        dump(head["version"]), format_version));
  }

 private:
  static std::vector<Table>::const_iterator find(const std::string& name) {
    return std::ranges::find(tables(), name, &Table::name);
  }

  ImportWriter& writer_;
};

void write_exported_runs(std::ostream& out, const ExportedRuns& chosen) {
  std::set<std::string> ids;
  for (const auto& run : chosen.runs) ids.insert(run.id);
  write_tuner_json(out, chosen.database, ids);
}

const RegisteredFormat registered_tuner_json(10, {.name = "json",
                                                  .reader = make_reader<TunerJsonFile>,
                                                  .write_runs = write_exported_runs});

}  // namespace

void write_tuner_json(std::ostream& out, const Database& database,
                      const std::set<std::string>& runs) {
  const std::string chosen = "(SELECT * FROM runs WHERE id IN (SELECT value FROM json_each(?)))";
  out << fmt::format("{{\n\"format\": \"{}\",\n\"version\": {}", format_name, format_version);
  database.snapshot([&] {
    std::vector<std::string> in_order;
    database.query("SELECT id FROM " + chosen + " ORDER BY started_at, id", {dump(runs)},
                   [&](const Row& row) { in_order.push_back(row.text("id")); });
    for (const auto& table : tables()) {
      out << ",\n\"" << table.name << "\": [";
      const char* separator = "\n";
      const auto write = [&](const Row& row) {
        out << std::exchange(separator, ",\n") << dump(row_json(table, row));
      };
      if (table.name == "devices") {
        database.query(
            "SELECT * FROM devices WHERE id IN (SELECT device_id FROM " + chosen + ") ORDER BY id",
            {dump(runs)}, write);
      } else {
        const auto sql = fmt::format("SELECT * FROM {} WHERE {} = ? ORDER BY {}", table.name,
                                     table.columns.front().name, table.order);
        for (const auto& id : in_order) database.query(sql, {id}, write);
      }
      out << "\n]";
    }
  });
  out << "\n}\n";
}

std::string copy_database(const std::filesystem::path& path, ImportWriter& writer) {
  const Database other(path, Access::read);
  other.snapshot([&] {
    for (const auto& table : tables()) {
      std::int64_t rows = 0;
      other.query("SELECT * FROM " + table.name, {}, [&](const Row& row) {
        try {
          ++rows;
          store_row(table, JsonView(row_json(table, row)), writer);
        } catch (const JobError&) {
          throw;  // our own database's
        } catch (const std::exception& error) {
          throw InputError(fmt::format("row {} of {}: {}", rows, table.name, plain_reason(error)));
        }
      });
    }
  });
  return "tuner's database";
}

}  // namespace tuner::db
