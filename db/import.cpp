#include "db/import.hpp"

#include <unistd.h>

#include <algorithm>
#include <istream>

#include "db/formats/format.hpp"
#include "db/formats/own.hpp"
#include "db/formats/unpack.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"

namespace tuner::db {
namespace {

namespace fs = std::filesystem;
using Fate = ImportedFile::Fate;

class Importer {
 public:
  Importer(Database& database, const SheetNames& names,
           const std::function<void(const ImportedFile&)>& report)
      : database_(database), names_(names), report_(report) {}

  void take_path(const fs::path& path) {
    std::error_code error;
    if (!fs::is_directory(path, error)) return take_file(path);
    std::vector<fs::path> files;
    for (fs::recursive_directory_iterator entry(path, error), end; !error && entry != end;
         entry.increment(error)) {
      if (entry->is_regular_file()) files.push_back(entry->path());
    }
    if (error) return report_({path, Fate::refused, error.message()});
    if (files.empty()) return report_({path, Fate::skipped, "the folder is empty"});
    std::ranges::sort(files);
    for (const auto& file : files) take_file(file);
  }

 private:
  void take_file(const fs::path& path) {
    try {
      unpack(path, [&](const Member& member) { take_member(member, path); });
    } catch (const InputError& error) {
      report_({names_.source.value_or(path), Fate::refused, error.what()});
    }
  }

  void take_member(const Member& member, const fs::path& path) {
    const auto name =
        names_.source ? *names_.source + member.name.substr(path.string().size()) : member.name;
    ImportedFile file{.name = name};
    try {
      database_.transaction([&] {
        ImportWriter intake(database_, names_.source ? name : fs::absolute(name).string());
        file.detail = is_database(member.beginning) ? read_database(member, path, intake)
                                                    : read_json(member, name, intake);
        intake.finish();
        file.count = intake.count();
      });
    } catch (const NoResults& reason) {
      file = {name, Fate::skipped, reason.what()};
    } catch (const InputError& error) {
      file = {name, Fate::refused, error.what()};
    }
    report_(file);
  }

  static bool is_database(std::string_view beginning) {
    return beginning.starts_with("SQLite format 3");
  }

  // A database that is in use may have all but a blank first page in its log.
  static bool is_ours(std::string_view header) {
    constexpr std::size_t id_offset = 68;
    const auto id = header.substr(std::min(id_offset, header.size()), sizeof application_id);
    return id == "TUNE" || (id == std::string_view("\0\0\0\0", 4) && header[18] == 2);
  }

  std::string read_database(const Member& member, const fs::path& path,
                            ImportWriter& intake) const {
    if (!is_ours(member.beginning)) throw NoResults("it is another program's database");
    if (member.is_the_file) {  // opened in place, so that its log counts too
      if (fs::equivalent(path, database_.path())) throw NoResults("it is the database in use");
      return copy_database(path, intake);
    }
    const TemporaryFile copy;
    write_file(copy.path(), [&](std::ostream& out) {
      std::copy(std::istreambuf_iterator(member.content), {}, std::ostreambuf_iterator(out));
    });
    return copy_database(copy.path(), intake);
  }

  std::string read_json(const Member& member, const std::string& name, ImportWriter& intake) const {
    const SheetSink sink = [&](const Sheet& sheet) { intake.add_sheet(sheet); };
    Readers readers;
    for (const auto& format : RegisteredFormat::all()) {
      if (format.reader != nullptr) readers.push_back(format.reader({name, names_, sink, &intake}));
    }
    return read_document(member, readers);
  }

  Database& database_;
  const SheetNames& names_;
  const std::function<void(const ImportedFile&)>& report_;
};

}  // namespace

void import_path(Database& database, const fs::path& path, const SheetNames& names,
                 const std::function<void(const ImportedFile&)>& report) {
  Importer(database, names, report).take_path(path);
}

}  // namespace tuner::db
