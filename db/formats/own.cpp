#include "db/formats/own.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ostream>

#include "db/formats/format.hpp"
#include "tuner/core/json.hpp"

namespace tuner::db {
namespace {

constexpr const char* format_name = "tuner-results";
constexpr int format_version = 1;

enum class Type { text, integer, real, json };

struct Column {
  const char* name;
  Type type = Type::text;
  void (*check)(Item) = nullptr;
};

struct Table {
  std::string name;
  std::string order;
  std::vector<Column> columns;  // in the schema's order
  void (*check)(Item row) = nullptr;
};

template <typename Held>
void is(Item value) {
  static_cast<void>(value.json().get<Held>());
}

void require(bool holds, const char* complaint) {
  if (!holds) throw InputError(complaint);
}

// A trial's columns are checked without building their values, as there can be a million.
void check_values(Item values) {
  for (const auto member : values.members()) static_cast<void>(member.value());
}

double least_host_ms(Item samples) {
  std::optional<double> least;
  for (const auto sample : samples.elements()) {
    static_cast<void>(sample.at(0).real());
    least = std::min(least.value_or(HUGE_VAL), sample.at(1).real());
  }
  return least.value_or(0);
}

void check_samples(Item samples) {
  require(least_host_ms(samples) > 0, "it needs samples, each with a time on the host's clock");
}

void check_measurements(Item measurements) {
  for (const auto measurement : measurements.elements()) {
    for (const auto member : measurement.members()) {
      if (member.key() == "shape") check_values(member);
      if (member.key() == "samples") least_host_ms(member);
      if (member.key() == "scratch_bytes") static_cast<void>(member.real());
    }
  }
}

// A benchmark stores a slowdown, and a client's answer without a time, as trials.
bool is_of_benchmark(Item row) {
  std::string names;
  for (const auto member : row.at("configuration").members()) names += member.key();
  return names == "casecolumn" || names == "columncase";
}

void check_trial(Item row) {
  const bool is_timed = !is_failure(parse_status(row.at("status").text())) &&
                        row.at("purpose").text() != "verification" && !is_of_benchmark(row);
  if (is_timed) check_samples(row.at("measurements").at(0).at("samples"));
}

const std::vector<Table>& tables() {
  using enum Type;
  const Column run{"run_id"};
  const Column configuration{"configuration", json, check_values};
  const auto precision = [](Item value) {
    if (value.integer() != 0) parse_precision(value.dump());
  };
  const auto positive = [](Item value) { require(value.real() > 0, "it must be above 0"); };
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

Item read_row(const std::vector<Column>& columns, const Row& row, Tape& tape) {
  using enum Tape::Kind;
  tape.clear();
  tape.put(object);
  for (const auto& [name, type, check] : columns) {
    tape.key(name);
    if (row.is_null(name)) {
      tape.put(null);
    } else if (type == Type::text) {
      tape.put(string, 0, 0, row.text(name));
    } else if (type == Type::integer) {
      tape.put(integer, row.integer(name));
    } else if (type == Type::real) {
      tape.put(real, 0, row.real(name));
    } else {
      tape.parse(row.text(name));
    }
  }
  tape.close();
  return tape.root();
}

Binding read_cell(const Table& table, const Column& column, Item value) {
  if (column.check != nullptr) column.check(value);
  if (value.kind() == Item::Kind::null && table.name == "trials" && value.key() == "time_ms")
    return nullptr;
  switch (column.type) {
    case Type::text:
      return std::string(value.text());
    case Type::integer:
      return value.integer();
    case Type::real:
      return value.real();
    default:
      return value.dump();
  }
}

void store_row(const Table& table, Item row, ImportWriter& intake) {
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
  intake.add_row(table.name, std::move(cells));
}

class OwnFile final : public Reader {
 public:
  explicit OwnFile(ImportWriter& intake) : intake_(intake) {}

  [[nodiscard]] std::string format() const override { return "tuner's JSON"; }
  [[nodiscard]] bool has_list(const std::string& key) const override {
    return find(key) != tables().end();
  }
  [[nodiscard]] bool recognises(const Json& head) const override {
    return head.contains("format") && head["format"] == format_name;
  }
  void take(const std::string& list, Item row) override { store_row(*find(list), row, intake_); }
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

  ImportWriter& intake_;
};

std::shared_ptr<Reader> own_reader(const InputFile& file) {
  return std::make_shared<OwnFile>(*file.intake);
}

void write_own_runs(std::ostream& out, const Departure& chosen) {
  std::set<std::string> ids;
  for (const auto& run : chosen.runs) ids.insert(run.id);
  write_own(out, chosen.database, ids);
}

const RegisteredFormat registered_own(10, {.name = "json",
                                           .reader = own_reader,
                                           .write_runs = write_own_runs});

}  // namespace

void write_own(std::ostream& out, const Database& database, const std::set<std::string>& runs) {
  const std::string chosen = "(SELECT * FROM runs WHERE id IN (SELECT value FROM json_each(?)))";
  out << fmt::format("{{\n\"format\": \"{}\",\n\"version\": {}", format_name, format_version);
  Tape tape;
  database.snapshot([&] {
    std::vector<std::string> in_order;
    database.query("SELECT id FROM " + chosen + " ORDER BY started_at, id", {dump(runs)},
                   [&](const Row& row) { in_order.push_back(row.text("id")); });
    for (const auto& table : tables()) {
      out << ",\n\"" << table.name << "\": [";
      const char* separator = "\n";
      auto by_name = table.columns;
      std::ranges::sort(by_name, {},
                        [](const Column& each) { return std::string_view(each.name); });
      const auto write = [&](const Row& row) {
        out << std::exchange(separator, ",\n") << read_row(by_name, row, tape).dump();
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

std::string copy_database(const std::filesystem::path& path, ImportWriter& intake) {
  const Database other(path, Access::read);
  Tape tape;
  other.snapshot([&] {
    for (const auto& table : tables()) {
      std::int64_t rows = 0;
      other.query("SELECT * FROM " + table.name, {}, [&](const Row& row) {
        try {
          ++rows;
          store_row(table, read_row(table.columns, row, tape), intake);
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
