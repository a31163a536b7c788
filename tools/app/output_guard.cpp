#include "tools/app/output_guard.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "db/database.hpp"
#include "kernels/spec/t1/reader.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"

namespace tuner::app {
namespace {

namespace fs = std::filesystem;

// SQLite keeps a database in these files.
constexpr std::array<std::string_view, 4> database_suffixes{"", "-wal", "-shm", "-journal"};

// std::filesystem::equivalent does not compare pipes or devices.
bool is_same_file(const fs::path& one, const fs::path& other) {
  struct stat a{};
  struct stat b{};
  return stat(one.c_str(), &a) == 0 && stat(other.c_str(), &b) == 0 && a.st_dev == b.st_dev &&
         a.st_ino == b.st_ino;
}

bool is_part_of(const fs::path& database, const fs::path& target) {
  if (database.empty()) return false;
  return std::ranges::any_of(database_suffixes, [&](std::string_view suffix) {
    const auto part = follow_links(database).concat(suffix);
    return part == target || is_same_file(part, target);
  });
}

// Any SQLite file counts, since a new database has its application id only in its write-ahead log.
bool is_part_of_a_database(const std::string& target) {
  return std::ranges::any_of(database_suffixes, [&](std::string_view suffix) {
    if (!target.ends_with(suffix)) return false;
    const auto database = target.substr(0, target.size() - suffix.size());
    if (std::error_code absent; !fs::is_regular_file(database, absent)) return false;
    constexpr std::string_view magic = "SQLite format 3";
    std::string start(magic.size(), ' ');
    std::ifstream(database, std::ios::binary).read(start.data(), std::ssize(start));
    return start == magic;
  });
}

// The name of the kernel that each file belongs to.
std::map<fs::path, std::string> files_of_kernels(const fs::path& database) {
  std::map<fs::path, std::string> files;
  try {
    db::Database(database, db::Access::read)
        .query("SELECT DISTINCT kernel, software_path FROM runs WHERE software_id LIKE 'source%'",
               {}, [&](const db::Row& row) {
                 for (const auto& file : kernels::spec::files_of(row.text("software_path")))
                   files.emplace(file, row.text("kernel"));
               });
  } catch (const std::runtime_error&) {
    return files;  // a command that needs the database reports its faults itself
  }
  return files;
}

class OutputGuard {
 public:
  explicit OutputGuard(fs::path database) : database_(std::move(database)) {}

  void operator()(const fs::path& path, const WriteGuard::Paths& inputs) {
    if (const auto role = role_of(follow_links(path), inputs); !role.empty()) {
      throw InputError(
          fmt::format("{} is {}, and was left as it is; name another output", path.string(), role));
    }
  }

 private:
  // Empty for a file that may be written.
  std::string role_of(const fs::path& target, const WriteGuard::Paths& inputs) {
    std::error_code absent;
    const bool exists = fs::exists(target, absent);
    if (exists && !fs::is_regular_file(target, absent)) return "";
    // Before any look inside: closing a file would release SQLite's locks on it.
    if (is_part_of(database_, target)) return "a file of the database";
    if (is_part_of(db::default_path(), target)) return "a file of the default database";
    if (is_part_of_a_database(target)) return "a file of a database";
    if (!exists) return "";
    if (!kernel_files_) kernel_files_ = files_of_kernels(database_);
    for (const auto& [file, kernel] : *kernel_files_) {
      if (is_same_file(file, target)) return "a file of the kernel " + kernel;
    }
    const auto is_target = [&](const fs::path& input) { return is_same_file(input, target); };
    return std::ranges::any_of(inputs, is_target) ? "an input of this command" : "";
  }

  fs::path database_;
  std::optional<std::map<fs::path, std::string>> kernel_files_;
};

}  // namespace

WriteGuard guard_outputs(const fs::path& database) { return WriteGuard(OutputGuard(database)); }

void require_output_folder(const fs::path& folder) {
  if (folder.empty()) throw InputError("--output is empty; name a folder");
  auto existing = fs::absolute(folder);
  while (access(existing.c_str(), F_OK) != 0) existing = existing.parent_path();
  if (!fs::is_directory(existing) || access(existing.c_str(), W_OK) != 0) {
    throw InputError(fmt::format("cannot write to {}: {} is not a folder that you can write to",
                                 folder.string(), existing.string()));
  }
  require_unprotected(folder);
}

void require_output_file(const fs::path& path) {
  if (std::error_code absent; !path.has_filename() || fs::is_directory(path, absent)) {
    throw InputError(
        fmt::format("the output is one file, and '{}' cannot be that; name a file", path.string()));
  }
  require_unprotected(path);
  if (!is_stream(path)) require_output_folder(follow_links(path).parent_path());
}

bool is_standard_output(const fs::path& path) {
  return path == "-" || (is_same_file(path, "/dev/stdout") && is_stream(path));
}

}  // namespace tuner::app
