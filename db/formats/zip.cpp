#include "db/formats/zip.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <ctime>
#include <memory>

#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"

namespace tuner::db {

void zip_folder(const std::filesystem::path& folder, const std::filesystem::path& zip) {
  const std::unique_ptr<archive, int (*)(archive*)> writer(archive_write_new(), archive_write_free);
  const auto require = [&](bool is_done) {
    if (!is_done) throw JobError("cannot write " + zip.string());
  };
  archive_write_set_format_zip(writer.get());
  require(archive_write_open_filename(writer.get(), zip.c_str()) == ARCHIVE_OK);
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    const auto content = read_whole_file(file);
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                         archive_entry_free);
    archive_entry_set_pathname(entry.get(), file.path().filename().c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    archive_entry_set_mtime(entry.get(), std::time(nullptr), 0);
    archive_entry_set_size(entry.get(), std::ssize(content));
    require(archive_write_header(writer.get(), entry.get()) == ARCHIVE_OK &&
            archive_write_data(writer.get(), content.data(), content.size()) ==
                std::ssize(content));
  }
  require(archive_write_close(writer.get()) == ARCHIVE_OK);
}

}  // namespace tuner::db
