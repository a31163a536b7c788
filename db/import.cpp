#include "db/import.hpp"

#include <unistd.h>

#include <algorithm>
#include <istream>

#include "db/formats/format.hpp"
#include "db/formats/tuner_json.hpp"
#include "db/formats/unpack.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"

namespace tuner::db {
namespace {

namespace fs = std::filesystem;
using Outcome = ImportedFile::Outcome;

class Importer {
 public:
  Importer(Database& database, const ImportOptions& options,
           const std::function<void(const ImportedFile&)>& report)
      : database_(database), options_(options), report_(report) {}

  void take_path(const fs::path& path) {
    std::error_code error;
    if (!fs::is_directory(path, error)) return take_file(path);
    std::vector<fs::path> files;
    for (fs::recursive_directory_iterator entry(path, error), end; !error && entry != end;
         entry.increment(error)) {
      if (entry->is_regular_file()) files.push_back(entry->path());
    }
    if (error) return report_({path, Outcome::refused, error.message()});
    if (files.empty()) return report_({path, Outcome::skipped, "the folder is empty"});
    std::ranges::sort(files);
    for (const auto& file : files) take_file(file);
  }

 private:
  void take_file(const fs::path& path) {
    try {
      unpack(path, [&](const Member& member) { take_member(member, path); });
    } catch (const InputError& error) {
      report_({options_.source.value_or(path), Outcome::refused, error.what()});
    }
  }

  void take_member(const Member& member, const fs::path& path) {
    const auto name =
        options_.source ? *options_.source + member.name.substr(path.string().size()) : member.name;
    ImportedFile file{.name = name};
    try {
      database_.transaction([&] {
        ImportWriter writer(database_, options_.source ? name : fs::absolute(name).string());
        file.detail = is_database(member.beginning) ? read_database(member, path, writer)
                                                    : read_json_file(member, name, writer);
        writer.finish();
        file.count = writer.count();
      });
    } catch (const NoResults& reason) {
      file = {name, Outcome::skipped, reason.what()};
    } catch (const InputError& error) {
      file = {name, Outcome::refused, error.what()};
    }
    report_(file);
  }

  static bool is_database(std::string_view beginning) {
    return beginning.starts_with("SQLite format 3");
  }

  // The id is still zero if the database is in use and its first page is only in the WAL file.
  static bool is_ours(std::string_view header) {
    constexpr std::size_t id_offset = 68;
    const auto id = header.substr(std::min(id_offset, header.size()), sizeof application_id);
    return id == "TUNE" || (id == std::string_view("\0\0\0\0", 4) && header[18] == 2);
  }

  std::string read_database(const Member& member, const fs::path& path,
                            ImportWriter& writer) const {
    if (!is_ours(member.beginning)) throw NoResults("it is another program's database");
    if (member.is_the_file) {  // opened in place, so that its WAL file is read too
      if (fs::equivalent(path, database_.path())) throw NoResults("it is the database in use");
      return copy_database(path, writer);
    }
    const TemporaryFile copy;
    write_file(copy.path(), [&](std::ostream& out) {
      std::copy(std::istreambuf_iterator(member.content), {}, std::ostreambuf_iterator(out));
    });
    return copy_database(copy.path(), writer);
  }

  std::string read_json_file(const Member& member, const std::string& name,
                             ImportWriter& writer) const {
    const ForeignRunSink sink = [&](const ForeignRun& run) { writer.add_foreign_run(run); };
    Readers readers;
    for (const auto& format : RegisteredFormat::all()) {
      if (format.reader != nullptr)
        readers.push_back(format.reader({name, options_, sink, &writer}));
    }
    return read_document(member, readers);
  }

  Database& database_;
  const ImportOptions& options_;
  const std::function<void(const ImportedFile&)>& report_;
};

}  // namespace

void import_path(Database& database, const fs::path& path, const ImportOptions& options,
                 const std::function<void(const ImportedFile&)>& report) {
  Importer(database, options, report).take_path(path);
}

}  // namespace tuner::db
