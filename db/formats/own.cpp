#include "db/formats/own.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ostream>

#include "tuner/json.hpp"

namespace tuner::db {
namespace {

constexpr const char* format_name = "tuner-results";
constexpr int format_version = 1;

enum class Type { text, integer, real, json };

struct Column {
  const char* name;
  Type type = Type::text;
  void (*check)(const Json&) = nullptr;
};

struct Table {
  std::string name;
  std::string order;
  std::vector<Column> columns;  // in the schema's order
  void (*check)(const Json& row) = nullptr;
};

template <typename Held>
void is(const Json& value) {
  static_cast<void>(value.get<Held>());
}

void require(bool holds, const char* complaint) {
  if (!holds) throw InputError(complaint);
}

void check_samples(const Json& samples) {
  const auto all = samples.get<std::vector<Sample>>();
  require(!all.empty() && std::ranges::min(all, {}, &Sample::host_ms).host_ms > 0,
          "it needs samples, each with a time on the host's clock");
}

void check_trial(const Json& row) {
  const bool is_timed = !is_failure(parse_status(row["status"].get<std::string>())) &&
                        row["purpose"] != "verification";
  if (is_timed) check_samples(row["measurements"].at(0).at("samples"));
}

const std::vector<Table>& tables() {
  using enum Type;
  const Column run{"run_id"};
  const Column configuration{"configuration", json, is<Configuration>};
  const auto precision = [](const Json& value) {
    if (value != 0) parse_precision(dump(value));
  };
  const auto positive = [](const Json& value) { require(value > 0, "it must be above 0"); };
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
        {"arguments", json, is<Shape>},
        {"software_id"},
        {"software_path"},
        {"build_options"},
        {"settings", json, is<NamedValues>}}},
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
        {"measurements", json, is<std::vector<Measurement>>}},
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
      {"lineups", "run_id", {run, {"lineup", json, is<Lineup>}}}};
  return all;
}

Json read_row(const Table& table, const Row& row) {
  Json object;
  for (const auto& [name, type, check] : table.columns) {
    auto& value = object[name];
    if (row.is_null(name)) continue;
    switch (type) {
      case Type::text:
        value = row.text(name);
        break;
      case Type::integer:
        value = row.integer(name);
        break;
      case Type::real:
        value = row.real(name);
        break;
      case Type::json:
        value = Json::parse(row.text(name));
    }
  }
  return object;
}

Binding read_cell(const Table& table, const Column& column, const Json& value) {
  if (column.check != nullptr) column.check(value);
  if (value.is_null() && table.name == "trials" && column.name == std::string_view("time_ms"))
    return nullptr;
  switch (column.type) {
    case Type::text:
      return value.get<std::string>();
    case Type::integer:
      return value.get<std::int64_t>();
    case Type::real:
      return value.get<double>();
    default:
      return dump(value);
  }
}

void store_row(const Table& table, const Json& row, Intake& intake) {
  Bindings cells;
  for (const auto& column : table.columns) {
    const auto& value = row.at(column.name);
    try {
      cells.push_back(read_cell(table, column, value));
    } catch (const std::exception& error) {
      throw InputError(fmt::format("{}: {}", column.name, plain_reason(error)));
    }
  }
  if (table.check != nullptr) table.check(row);
  intake.add_row(table.name, cells);
}

class OwnFile final : public Reader {
 public:
  explicit OwnFile(Intake& intake) : intake_(intake) {}

  [[nodiscard]] std::string format() const override { return "tuner's JSON"; }
  [[nodiscard]] bool has_list(const std::string& key) const override {
    return find(key) != tables().end();
  }
  [[nodiscard]] bool recognises(const Json& head) const override {
    return head.contains("format") && head["format"] == format_name;
  }
  void take(const std::string& list, const Json& row) override {
    store_row(*find(list), row, intake_);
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

  Intake& intake_;
};

}  // namespace

void write_own(std::ostream& out, const Database& database, const std::set<std::string>& runs) {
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
        out << std::exchange(separator, ",\n") << dump(read_row(table, row));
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

std::shared_ptr<Reader> own_reader(Intake& intake) { return std::make_shared<OwnFile>(intake); }

std::string copy_database(const std::filesystem::path& path, Intake& intake) {
  const Database other(path, Access::read);
  other.snapshot([&] {
    for (const auto& table : tables()) {
      std::int64_t rows = 0;
      other.query("SELECT * FROM " + table.name, {}, [&](const Row& row) {
        try {
          ++rows;
          store_row(table, read_row(table, row), intake);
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
