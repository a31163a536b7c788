#include "db/database.hpp"

#include <SQLiteCpp/Backup.h>
#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sqlite3.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <thread>

#include "db/devices.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"

namespace tuner::db {
namespace {

namespace fs = std::filesystem;

constexpr int busy_timeout_ms = 120'000;  // outlasts an import of several million results
constexpr const char* sort_in_memory = "PRAGMA temp_store = MEMORY";

bool is_writable(const fs::path& path) { return access(path.c_str(), W_OK) == 0; }

bool has_beside(const fs::path& file, const char* suffix) {
  return fs::exists(file.string() + suffix);
}

fs::path folder_of(const fs::path& file) { return fs::absolute(file).parent_path(); }

std::string uri(const fs::path& path, const std::string& options) {
  std::string text = "file:";
  for (const char c : fs::absolute(path).string()) {
    text += c == '%' || c == '?' || c == '#' ? fmt::format("%{:02X}", c) : std::string(1, c);
  }
  return text + "?" + options;
}

// Turns off two kinds of locks: a connection's mutex, since it serves one thread at a time, and
// SQLite's memory statistics, which lock for each allocation.
std::unique_ptr<SQLite::Database> connect(const std::string& name, int flags) {
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  return std::make_unique<SQLite::Database>(name, flags | SQLite::OPEN_URI | SQLite::OPEN_NOMUTEX,
                                            busy_timeout_ms);
}

std::unique_ptr<SQLite::Database> connect_to_memory() {
  return connect(":memory:", SQLite::OPEN_READWRITE);
}

void bind_all(SQLite::Statement& statement, const Bindings& bindings) {
  int index = 0;
  for (const auto& binding : bindings) {
    ++index;
    std::visit(
        [&]<typename Held>(const Held& held) {
          if constexpr (std::is_null_pointer_v<Held>) {
            statement.bind(index);
          } else if constexpr (std::is_same_v<Held, Blob>) {
            statement.bind(index, held.empty() ? "" : static_cast<const void*>(held.data()),
                           static_cast<int>(held.size()));
          } else if constexpr (std::is_same_v<Held, std::string>) {
            statement.bindNoCopy(index, held);
          } else {
            statement.bind(index, held);
          }
        },
        binding);
  }
}

}  // namespace

Row::Row(const SQLite::Statement& statement) : statement_(statement) {
  for (int i = 0; i < statement.getColumnCount(); ++i)
    names_.emplace_back(statement.getColumnName(i));
}

SQLite::Column Row::cell(std::string_view column) const {
  return statement_.getColumn(static_cast<int>(std::ranges::find(names_, column) - names_.begin()));
}

bool Row::is_null(std::string_view column) const { return cell(column).isNull(); }
double Row::real(std::string_view column) const { return cell(column).getDouble(); }
std::int64_t Row::integer(std::string_view column) const { return cell(column).getInt64(); }

std::string_view Row::view(std::string_view column) const {
  const auto bytes = blob(column);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::span<const std::byte> Row::blob(std::string_view column) const {
  const auto value = cell(column);
  return {static_cast<const std::byte*>(value.getBlob()),
          static_cast<std::size_t>(value.getBytes())};
}

fs::path default_path() {
  if (const char* named = std::getenv("TUNER_DB"); named != nullptr && *named != 0) return named;
  return xdg_folder("XDG_DATA_HOME", ".local/share") / "tuner/results.db";
}

const char* journal_pragma(std::int64_t statfs_type) {
  constexpr std::array<std::int64_t, 10> remote{
      NFS_SUPER_MAGIC,
      0xFF534D42,  // CIFS
      0xFE534D42,  // SMB2
      0x0BD00BD0,  // Lustre
      0x47504653,  // GPFS
      0x00C36400,  // Ceph
      0x19830326,  // BeeGFS
      0xAAD7AAEA,  // PanFS
      0x18031977,  // Weka
      0x65735546,  // FUSE, which can be anything
  };
  const bool is_remote = std::ranges::count(remote, statfs_type & 0xFFFFFFFF) > 0;
  return is_remote ? "PRAGMA journal_mode = DELETE"
                   : "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL";
}

Database::Database(fs::path path, Access access, std::span<const char* const> steps)
    : path_(std::move(path)) {
  if (path_.empty() || fs::is_directory(path_)) {
    throw InputError(fmt::format("'{}' cannot be the database: name a file", path_.string()));
  }
  guarded([&] {
    access == Access::write ? open_for_writing() : open_for_reading();
    const auto newest = static_cast<int>(steps.size());
    const bool is_current = checked_version(newest) == newest;
    if (access == Access::write) choose_journal();
    if (is_current) return;
    if (access == Access::read) {  // a reader migrates a copy
      auto copy = connect_to_memory();
      SQLite::Backup(*copy, *connection_).executeStep();
      connection_ = std::move(copy);
      connection_->exec(sort_in_memory);
    }
    migrate(steps);
  });
}

Database::~Database() = default;

void Database::open_for_writing() {
  std::error_code ignored;  // the message below covers it
  fs::create_directories(folder_of(path_), ignored);
  if (!is_writable(folder_of(path_)) || (fs::exists(path_) && !is_writable(path_))) {
    throw InputError(fmt::format(
        "cannot write to the database {} or its folder; name another with --db or TUNER_DB",
        path_.string()));
  }
  connection_ = connect(uri(path_, ""), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
}

void Database::open_for_reading() {
  const bool may_write = is_writable(folder_of(path_)) && is_writable(path_);
  if (!fs::exists(path_)) {
    connection_ = connect_to_memory();
  } else if (may_write || has_beside(path_, "-shm") || has_beside(path_, "-journal")) {
    try {
      // A connection that may write also cleans up the WAL file.
      connection_ =
          connect(uri(path_, ""), may_write ? SQLite::OPEN_READWRITE : SQLite::OPEN_READONLY);
      connection_->exec("SELECT count(*) FROM sqlite_master");
    } catch (const SQLite::Exception& error) {
      constexpr std::array no_room{SQLITE_FULL, SQLITE_IOERR, SQLITE_CANTOPEN, SQLITE_READONLY};
      // A journal that could not be rolled back leaves the file half written.
      if (std::ranges::count(no_room, error.getErrorCode()) == 0 || has_beside(path_, "-journal"))
        throw;
      open_without_writing();
    }
  } else {
    open_without_writing();
  }
  connection_->exec(sort_in_memory);
}

// Even a reader creates the WAL index on disk, which fails on a full disk or in a read-only folder.
// No command can be writing then, since a writer would have created the index.
void Database::open_without_writing() {
  connection_.reset();
  if (!has_beside(path_, "-wal")) {
    connection_ = connect(uri(path_, "immutable=1"), SQLite::OPEN_READONLY);
    return;
  }
  connection_ = connect(uri(path_, "vfs=unix-none"), SQLite::OPEN_READONLY);
  // It holds no lock, so it must not remove a log that another command has begun to use.
  sqlite3_db_config(connection_->getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  connection_->exec("PRAGMA locking_mode = EXCLUSIVE");  // which keeps the index in memory
}

int Database::checked_version(int newest) const {
  // One statement, so that another command's migration cannot come in between.
  SQLite::Statement header(*connection_,
                           "SELECT *, (SELECT count(*) FROM sqlite_master) "
                           "FROM pragma_application_id, pragma_user_version");
  header.executeStep();
  const int version = header.getColumn(1);
  const bool is_blank = header.getColumn(2).getInt() == 0 && version == 0;
  if (!is_blank && header.getColumn(0).getInt() != application_id) {
    throw InputError(fmt::format(
        "{} is another program's database, and was left as it is; name another file with --db",
        path_.string()));
  }
  if (version > newest) {
    throw InputError(fmt::format(
        "{} has schema version {}, which is newer than this tuner's ({}), and was left as it is; "
        "update tuner, or name another file with --db",
        path_.string(), version, newest));
  }
  return version;
}

void Database::migrate(std::span<const char* const> steps) {
  const auto newest = static_cast<int>(steps.size());
  define_device_functions(*connection_);
  transaction([&] {
    for (const char* step : steps.subspan(static_cast<std::size_t>(checked_version(newest)))) {
      connection_->exec(step);
    }
    connection_->exec(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                                  application_id, newest));
  });
}

void Database::choose_journal() {
  struct statfs file_system{};
  statfs(folder_of(path_).c_str(), &file_system);
  const char* pragma = journal_pragma(file_system.f_type);
  // The change of mode does not wait for other commands by itself.
  constexpr int pause_ms = 10;
  for (int waited_ms = 0; waited_ms < busy_timeout_ms; waited_ms += pause_ms) {
    if (connection_->tryExec(pragma) != SQLITE_BUSY) break;
    std::this_thread::sleep_for(std::chrono::milliseconds(pause_ms));
  }
  connection_->exec(pragma);
  connection_->exec("PRAGMA foreign_keys = ON");
}

void Database::guarded(const std::function<void()>& action) const {
  try {
    action();
  } catch (const SQLite::Exception& error) {
    const auto file = path_.string();
    switch (error.getErrorCode()) {
      case SQLITE_NOTADB:
        throw InputError(file +
                         " is not a database, and was left as it is; name another with --db");
      case SQLITE_CORRUPT:
        throw InputError(
            file + " is damaged; restore it, try sqlite3's .recover, or name another with --db");
      case SQLITE_FULL:
      case SQLITE_IOERR:
        throw JobError(fmt::format(
            "cannot write to {}: {}. Is the disk full? What was stored is intact: make room, and "
            "the same command goes on from there",
            file, error.what()));
      case SQLITE_BUSY:
        throw JobError(file + " is locked by another program; try again when that is done");
      default:
        throw JobError(fmt::format("the database {}: {}", file, error.what()));
    }
  }
}

void Database::query(const std::string& sql, const Bindings& bindings,
                     const std::function<void(const Row&)>& visit) const {
  guarded([&] {
    auto idle = idle_statements_.extract(sql);
    if (!idle) {
      idle_statements_.emplace(sql, std::make_unique<SQLite::Statement>(*connection_, sql));
      idle = idle_statements_.extract(sql);
    }
    auto& statement = *idle.mapped();
    bind_all(statement, bindings);
    if (statement.executeStep()) {
      const Row row(statement);
      visit(row);
      while (statement.executeStep()) visit(row);
    }
    statement.reset();
    if (!sql.starts_with("PRAGMA"))
      idle_statements_.insert(std::move(idle));  // those act when prepared
  });
}

int Database::execute(const std::string& sql, const Bindings& bindings) {
  query(sql, bindings, [](const Row&) {});
  return sqlite3_changes(connection_->getHandle());
}

void Database::snapshot(const std::function<void()>& body) const {
  // A query that is under way keeps its read transaction open.
  query("SELECT count(*) FROM sqlite_master", {}, [&](const Row&) { body(); });
}

void Database::execute_durably(const std::string& sql, const Bindings& bindings) {
  std::int64_t usual = 0;
  query("PRAGMA synchronous", {}, [&](const Row& row) { usual = row.integer("synchronous"); });
  execute("PRAGMA synchronous = FULL");
  execute(sql, bindings);
  execute(fmt::format("PRAGMA synchronous = {}", usual));
}

void Database::transaction(const std::function<void()>& body) {
  execute("BEGIN IMMEDIATE");
  try {
    body();
    execute("COMMIT");
  } catch (...) {
    connection_->tryExec("ROLLBACK");
    throw;
  }
}

}  // namespace tuner::db
