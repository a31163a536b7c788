// Stores what a file holds, within the caller's transaction. What is there already stays as it is.
#pragma once

#include <set>

#include "db/database.hpp"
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
  // order, and finish() must follow them.
  void add_row(const std::string& table, const Bindings& row);

  // Throws InputError if a row's run or device is missing.
  void finish();

  [[nodiscard]] const IntakeCount& count() const { return count_; }

 private:
  void mark(const std::string& run_id);
  void add_trials(const std::string& run_id, const Sheet& sheet);
  void join_stages(const Sheet& sheet, const Standing& stage);

  Database& database_;
  std::string source_;
  IntakeCount count_;
  std::set<std::string> touched_runs_;
  std::map<std::string, std::string> inserts_;  // SQL, by table
};

}  // namespace tuner::db
