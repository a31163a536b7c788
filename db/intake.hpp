// Stores what a file holds, within the caller's transaction. What is there already stays as it is.
#pragma once

#include "db/conveyor.hpp"
#include "db/digest.hpp"
#include "db/formats/sheet.hpp"
#include "tuner/result.hpp"

namespace tuner::db {

struct IntakeCount {
  std::int64_t results = 0;
  std::int64_t new_results = 0;
  bool has_news = false;  // of any kind
};

class Intake {
 public:
  Intake(Database& database, std::string source)
      : database_(database), source_(std::move(source)) {}

  // Another tuner's results.
  void add_sheet(const Sheet& sheet);

  // A row of one of our own tables, whose first column is its run or its id. They may come in any
  // order, and finish() must follow them; until then the database is not the caller's to use.
  void add_row(const std::string& table, Bindings row);

  // Throws InputError if a row's run or device is missing.
  void finish();

  [[nodiscard]] const IntakeCount& count() const { return count_; }

 private:
  struct TableRow {
    std::string table;
    Bindings cells;
  };

  void store(const TableRow& table_row);
  void digest(const Bindings& trial);
  void close_digest();
  void mark(const std::string& run_id);
  void add_trials(const std::string& run_id, const Sheet& sheet);
  void join_stages(const Sheet& sheet, const Standing& stage);

  Database& database_;
  std::string source_;
  IntakeCount count_;
  std::map<std::string, std::int64_t> touched_runs_;  // with the trials in their stored digest
  std::optional<DigestBuilder> digest_;
  std::map<std::string, std::string> inserts_;  // SQL, by table
  Conveyor<TableRow> rows_{[this](const TableRow& row) { store(row); }};
};

}  // namespace tuner::db
