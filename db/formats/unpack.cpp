#include "db/formats/unpack.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <cstring>
#include <istream>
#include <memory>
#include <vector>

#include "tuner/core/error.hpp"

namespace tuner::db {
namespace {

constexpr std::size_t block_bytes = 1U << 16U;
constexpr int deepest_archive = 4;

using Archive = std::unique_ptr<archive, int (*)(archive*)>;

// A file that is not an archive is read as an archive with one raw entry.
Archive new_reader() {
  Archive reader(archive_read_new(), archive_read_free);
  for (const auto support : {archive_read_support_filter_gzip, archive_read_support_filter_bzip2,
                             archive_read_support_filter_xz, archive_read_support_filter_zstd,
                             archive_read_support_format_zip, archive_read_support_format_tar,
                             archive_read_support_format_raw, archive_read_support_format_empty}) {
    support(reader.get());
  }
  return reader;
}

[[noreturn]] void fail(archive* reader) {
  const char* cause = archive_error_string(reader);
  throw InputError(std::string("cannot be unpacked: ") +
                   (cause != nullptr ? cause : "it is damaged"));
}

// Streams the data of a reader's current entry.
class EntryBuffer final : public std::streambuf {
 public:
  explicit EntryBuffer(archive* reader) : reader_(reader) {}

  std::string_view unread() {
    sgetc();
    return {gptr(), egptr()};
  }

  static la_ssize_t feed(archive* inner, void* self, const void** data) {
    auto& buffer = *static_cast<EntryBuffer*>(self);
    *data = buffer.block_.data();
    const auto count = archive_read_data(buffer.reader_, buffer.block_.data(), block_bytes);
    if (count < 0) archive_copy_error(inner, buffer.reader_);
    return count;
  }

 private:
  int_type underflow() override {
    const auto count = archive_read_data(reader_, block_.data(), block_bytes);
    if (count < 0) fail(reader_);
    setg(block_.data(), block_.data(), block_.data() + count);
    return count == 0 ? traits_type::eof() : traits_type::to_int_type(block_[0]);
  }

  archive* reader_;
  std::vector<char> block_ = std::vector<char>(block_bytes);
};

void walk(archive* reader, const std::string& name, int depth,
          const std::function<void(const Member&)>& visit) {
  if (depth > deepest_archive) throw InputError("its archives are nested too deeply");
  bool has_files = false;
  archive_entry* entry = nullptr;
  for (int status = 0; (status = archive_read_next_header(reader, &entry)) != ARCHIVE_EOF;) {
    if (status < ARCHIVE_WARN) fail(reader);
    if (archive_entry_filetype(entry) != AE_IFREG) continue;
    has_files = true;
    EntryBuffer buffer(reader);
    if (archive_format(reader) == ARCHIVE_FORMAT_RAW) {
      std::istream content(&buffer);
      visit({name, buffer.unread(), content, depth == 0 && archive_filter_count(reader) == 1});
      return;
    }
    const auto inner = new_reader();
    if (archive_read_open(inner.get(), &buffer, nullptr, EntryBuffer::feed, nullptr) != ARCHIVE_OK)
      fail(inner.get());
    const char* member = archive_entry_pathname(entry);  // none if the locale cannot spell it
    walk(inner.get(), name + "/" + (member != nullptr ? member : "?"), depth + 1, visit);
  }
  if (has_files) return;
  std::istream nothing(nullptr);
  visit({name, "", nothing});
}

}  // namespace

void unpack(const std::filesystem::path& path, const std::function<void(const Member&)>& visit) {
  if (access(path.c_str(), R_OK) != 0)
    throw InputError(std::string("cannot be read: ") + std::strerror(errno));
  if (std::filesystem::is_directory(path)) throw InputError("it is a folder, not a file");
  const auto reader = new_reader();
  if (archive_read_open_filename(reader.get(), path.c_str(), block_bytes) != ARCHIVE_OK)
    fail(reader.get());
  walk(reader.get(), path, 0, visit);
}

}  // namespace tuner::db
