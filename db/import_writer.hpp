// Stores what a file holds, within the caller's transaction. What is there already stays as it is,
// and nothing is added to a local run.
#pragma once

#include "db/bounded_queue.hpp"
#include "db/digest.hpp"
#include "db/formats/foreign_run.hpp"
#include "db/queries.hpp"

namespace tuner::db {

struct ImportCount {
  std::int64_t results = 0;
  std::int64_t new_results = 0;
  bool has_changes = false;       // any row was added or changed
  std::int64_t removed_runs = 0;  // that were passed over
};

// What becomes of a run that was removed from this database.
enum class Removed { restored, passed_over };

class ImportWriter {
 public:
  ImportWriter(Database& database, std::string source, Removed removed = Removed::restored)
      : database_(database), source_(std::move(source)), removed_(removed) {}

  // Another tuner's results.
  void add_foreign_run(const ForeignRun& run);

  // See untimed_sets() of queries.hpp.
  void add_untimed_set(const Subject& subject, const Configuration& set);

  // A row of one of our own tables, whose first column is its run or its id. They may come in any
  // order, and finish() must follow them; until then the database is not the caller's to use.
  void add_row(const std::string& table, Bindings row);

  // Throws InputError if a row's run or device is missing.
  void finish();

  [[nodiscard]] const ImportCount& count() const { return count_; }

 private:
  struct TableRow {
    std::string table;
    Bindings cells;
  };

  void store(const TableRow& table_row);
  void store_device_row(const Bindings& row);
  void store_run_row(const std::string& table, const Bindings& row);
  void store_beside_local_run(const std::string& table, Bindings row);
  bool stays_removed(const std::string& run_id);
  bool is_local(const std::string& run_id);
  void digest(const Bindings& trial);
  void close_digest();
  void mark_imported(const std::string& run_id);
  void add_trials(const std::string& run_id, const ForeignRun& run);
  std::optional<std::string> add_run(const std::string& id, const ForeignRun& run);
  void move_run(const std::string& id, const Subject& from, const ForeignRun& run);
  void join_stages(const ForeignRun& run);

  Database& database_;
  std::string source_;
  Removed removed_;
  ImportCount count_;
  std::map<std::string, bool> stay_removed_;            // by run
  std::map<std::string, std::int64_t> touched_runs_;    // with the trials in their stored digest
  std::map<std::string, bool> are_local_;               // by run
  std::map<std::string, std::string> renamed_devices_;  // by the file's id
  std::vector<std::pair<std::string, std::string>> new_runs_;  // with the file's id of the device
  std::optional<DigestBuilder> digest_;
  std::map<std::string, std::string> inserts_;  // SQL, by table
  BoundedQueue<TableRow> rows_{[this](const TableRow& row) { store(row); }};
};

}  // namespace tuner::db
