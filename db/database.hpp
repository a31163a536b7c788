// The SQLite file. It is in WAL mode, so that several commands can share it, and every failure of
// SQLite becomes an InputError or a JobError that names the file and what to do.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "db/schema.hpp"

namespace SQLite {
class Column;
class Database;
class Statement;
}  // namespace SQLite

namespace tuner::db {

using Blob = std::vector<std::byte>;
using Binding = std::variant<std::nullptr_t, std::int64_t, double, std::string, Blob>;
using Bindings = std::vector<Binding>;

// The present moment in UTC, as an SQL expression.
inline const std::string now_sql = "strftime('%Y-%m-%dT%H:%M:%fZ')";

// A query's current row. Views of it last until the next one.
class Row {
 public:
  explicit Row(const SQLite::Statement& statement);
  [[nodiscard]] bool is_null(std::string_view column) const;
  [[nodiscard]] std::string text(std::string_view column) const {
    return std::string(view(column));
  }
  [[nodiscard]] std::string_view view(std::string_view column) const;
  [[nodiscard]] std::int64_t integer(std::string_view column) const;
  [[nodiscard]] double real(std::string_view column) const;
  [[nodiscard]] std::span<const std::byte> blob(std::string_view column) const;

 private:
  [[nodiscard]] SQLite::Column cell(std::string_view column) const;

  const SQLite::Statement& statement_;
  std::vector<std::string_view> names_;
};

enum class Access {
  read,  // creates nothing: an absent file reads as empty
  write,
};

// TUNER_DB, else tuner/results.db in the XDG data folder.
std::filesystem::path default_path();

// WAL needs memory that is shared between all users of the file, which a network does not give.
const char* journal_pragma(std::int64_t statfs_type);

class Database {
 public:
  // Brings an older file up to date.
  Database(std::filesystem::path path, Access access,
           std::span<const char* const> steps = migrations());
  ~Database();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  // Returns the number of rows that it changed.
  int execute(const std::string& sql, const Bindings& bindings = {});
  void query(const std::string& sql, const Bindings& bindings,
             const std::function<void(const Row&)>& visit) const;
  void transaction(const std::function<void()>& body);

  // All queries of `body` see the same state, whatever other commands write meanwhile.
  void snapshot(const std::function<void()>& body) const;

  // Survives a loss of power too, and so does all before it.
  void execute_durably(const std::string& sql, const Bindings& bindings);

 private:
  void open_for_writing();
  void open_for_reading();
  void open_without_writing();
  [[nodiscard]] int checked_version(int newest) const;
  void migrate(std::span<const char* const> steps);
  void choose_journal();
  void guarded(const std::function<void()>& action) const;

  std::filesystem::path path_;
  std::unique_ptr<SQLite::Database> connection_;
  mutable std::map<std::string, std::unique_ptr<SQLite::Statement>> idle_statements_;
};

}  // namespace tuner::db
