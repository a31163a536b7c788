#include "db/import.hpp"

#include <unistd.h>

#include <algorithm>
#include <istream>

#include "db/formats/clblast_source.hpp"
#include "db/formats/format.hpp"
#include "db/formats/tuner_json.hpp"
#include "db/formats/unpack.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/text.hpp"

namespace tuner::db {
namespace {

namespace fs = std::filesystem;
using Outcome = ImportedFile::Outcome;

class Importer {
 public:
  Importer(Database& database, const ImportOptions& options,
           const std::function<void(const ImportedFile&)>& report)
      : database_(database), options_(options), report_(report) {}

  // The tables of CLBlast's source are reported as one file, and the rest of it is skipped in
  // silence.
  void take(const fs::path& path) {
    take_path(path);
    if (source_tree_)
      return report_(
          {options_.source.value_or(path), Outcome::stored, clblast_source_format, *source_tree_});
    std::ranges::for_each(skipped_, report_);
  }

 private:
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
        ImportWriter writer(database_, options_.source ? name : fs::absolute(name).string(),
                            options_.source ? Removed::passed_over : Removed::restored);
        file.detail = read(member, path, name, writer);
        writer.finish();
        file.count = writer.count();
      });
    } catch (const NoResults& reason) {
      return skipped_.push_back({name, Outcome::skipped, reason.what()});
    } catch (const InputError& error) {
      return report_({name, Outcome::refused, error.what()});
    }
    if (file.detail != clblast_source_format) return report_(file);
    auto& sum = source_tree_ ? *source_tree_ : source_tree_.emplace();
    sum.results += file.count.results;
    sum.new_results += file.count.new_results;
    sum.removed_runs += file.count.removed_runs;
    sum.has_changes |= file.count.has_changes;
  }

  // Returns the format's name.
  std::string read(const Member& member, const fs::path& path, const std::string& name,
                   ImportWriter& writer) const {
    if (is_database(member.beginning)) return read_database(member, path, writer);
    if (is_clblast_table(member)) {
      read_clblast_table(member, writer);
      return clblast_source_format;
    }
    // Code can begin with a comment, as a result file can.
    for (const auto* ending : {".c", ".cpp", ".h", ".hpp", ".cl", ".opencl", ".cu"}) {
      if (name.ends_with(ending) && !trimmed(member.beginning).starts_with('{'))
        throw NoResults("it is code, and no table of CLBlast's source");
    }
    return read_json_file(member, name, writer);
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
  std::vector<ImportedFile> skipped_;
  std::optional<ImportCount> source_tree_;
};

}  // namespace

void import_path(Database& database, const fs::path& path, const ImportOptions& options,
                 const std::function<void(const ImportedFile&)>& report) {
  Importer(database, options, report).take(path);
}

}  // namespace tuner::db
