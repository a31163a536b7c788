#include "tuner/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <fstream>

#include <sys/file.h>
#include <sys/utsname.h>
#include <array>
#include "tuner/error.hpp"

namespace tuner {
namespace {

Descriptor open_folder(const std::filesystem::path& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

}  // namespace

std::string read_file(const std::filesystem::path& path, std::uintmax_t most_bytes) {
  std::ifstream in(path, std::ios::binary);
  if (!in) throw InputError(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
  if (std::filesystem::is_directory(path))
    throw InputError(path.string() + " is a folder, not a file");
  std::string content;
  for (std::array<char, 1U << 16U> block{}; in.read(block.data(), block.size()).gcount() > 0;) {
    content.append(block.data(), static_cast<std::size_t>(in.gcount()));
    if (content.size() > most_bytes) {
      throw InputError(fmt::format("{} is too large: the limit for such a file is {} MB",
                                   path.string(), most_bytes / 1'000'000));
    }
  }
  if (in.bad())
    throw InputError(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
  return content;
}

std::string read_whole_file(const std::filesystem::path& path) {
  return read_file(path, UINTMAX_MAX);
}

void write_file(const std::filesystem::path& path, std::string_view content) {
  write_file(path, [&](std::ostream& out) { out << content; });
}

void write_file(const std::filesystem::path& path,
                const std::function<void(std::ostream&)>& write) {
  const auto draft = fmt::format("{}.{}.part", path.string(), getpid());
  // Until it is whole it has no name, so that a kill leaves nothing. Not every file system can.
  const Descriptor nameless(open(std::filesystem::absolute(path).parent_path().c_str(),
                                 O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666));
  const auto place = nameless ? fmt::format("/proc/self/fd/{}", nameless.get()) : draft;
  try {
    std::remove(draft.c_str());  // of a process that had our id
    std::ofstream out(place, std::ios::binary);
    if (out) write(out);
    out.close();
    const bool is_stored = out && fsync(Descriptor(open(place.c_str(), O_RDONLY)).get()) == 0 &&
                           (!nameless || linkat(AT_FDCWD, place.c_str(), AT_FDCWD, draft.c_str(),
                                                AT_SYMLINK_FOLLOW) == 0);
    if (!is_stored || std::rename(draft.c_str(), path.c_str()) != 0) {
      throw JobError(fmt::format("cannot write {}: {}", path.string(), std::strerror(errno)));
    }
  } catch (...) {
    std::remove(draft.c_str());
    throw;
  }
}

TemporaryFile::TemporaryFile() {
  const auto parent = std::filesystem::temp_directory_path();
  utsname machine{};  // on a shared file system, a folder's lock holds for one machine only
  uname(&machine);
  const auto prefix = fmt::format("tuner-{}-{}-file-", geteuid(), machine.nodename);
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(parent, ignored)) {
    if (!entry.path().filename().string().starts_with(prefix)) continue;
    const auto other = open_folder(entry.path());
    if (other && flock(other.get(), LOCK_EX | LOCK_NB) == 0)
      std::filesystem::remove_all(entry.path(), ignored);
  }
  do {  // another command may take it for abandoned before it is locked
    folder_ = parent / (prefix + "XXXXXX");
    if (mkdtemp(folder_.data()) == nullptr)
      throw JobError(fmt::format("cannot make {}: {}", folder_, std::strerror(errno)));
    lock_ = open_folder(folder_);
    if (!lock_ && errno != ENOENT)
      throw JobError(fmt::format("cannot open {}: {}", folder_, std::strerror(errno)));
    flock(lock_.get(), LOCK_EX);  // where that fails, so does another command's attempt above
  } while (!std::filesystem::exists(folder_));
}

TemporaryFile::~TemporaryFile() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

}  // namespace tuner
