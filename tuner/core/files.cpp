#include "tuner/core/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <fstream>

#include "tuner/core/error.hpp"

namespace tuner {
namespace {

Descriptor open_folder(const std::filesystem::path& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

thread_local WriteGuard* active_guard = nullptr;

// /dev/stdout and /dev/fd/N lead there.
bool is_descriptor(const std::filesystem::path& resolved) {
  return resolved.native().starts_with("/proc/");
}

[[noreturn]] void fail_to_write(const std::filesystem::path& path) {
  throw JobError(fmt::format("cannot write {}: {}", path.string(), std::strerror(errno)));
}

// As far as we may: only root gives a file away, and some file systems have no permissions.
void copy_permissions(const std::filesystem::path& from, int to) {
  struct stat old{};
  if (stat(from.c_str(), &old) != 0) return;
  [[maybe_unused]] const bool has_group =
      fchown(to, old.st_uid, old.st_gid) == 0 || fchown(to, geteuid(), old.st_gid) == 0;
  fchmod(to, old.st_mode & ACCESSPERMS);
  constexpr const char* access_list = "system.posix_acl_access";
  std::array<char, 4096> entries{};
  if (const auto size = getxattr(from.c_str(), access_list, entries.data(), entries.size());
      size > 0)
    fsetxattr(to, access_list, entries.data(), static_cast<std::size_t>(size), 0);
}

// False, with errno set, if it cannot be stored.
bool replace_file(const std::filesystem::path& path, const std::string& draft,
                  const std::function<void(std::ostream&)>& write) {
  constexpr int flags = O_WRONLY | O_CLOEXEC;
  // Until it is whole it has no name, so that a kill leaves nothing. Not every file system can.
  Descriptor file(open(path.parent_path().c_str(), flags | O_TMPFILE, DEFFILEMODE));
  const bool is_nameless = static_cast<bool>(file);
  if (!is_nameless) file = Descriptor(open(draft.c_str(), flags | O_CREAT | O_EXCL, DEFFILEMODE));
  if (!file) return false;
  const auto place = is_nameless ? fmt::format("/proc/self/fd/{}", file.get()) : draft;
  std::ofstream out(place, std::ios::binary);
  copy_permissions(path, file.get());
  if (out) write(out);
  out.close();
  return out && fsync(file.get()) == 0 &&
         (!is_nameless ||
          linkat(AT_FDCWD, place.c_str(), AT_FDCWD, draft.c_str(), AT_SYMLINK_FOLLOW) == 0) &&
         std::rename(draft.c_str(), path.c_str()) == 0;
}

std::string read_bytes(const std::filesystem::path& path, std::uintmax_t most_bytes) {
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

}  // namespace

std::string read_file(const std::filesystem::path& path, std::uintmax_t most_bytes) {
  auto content = read_bytes(path, most_bytes);
  note_input(path);
  return content;
}

std::string read_whole_file(const std::filesystem::path& path) {
  return read_bytes(path, UINTMAX_MAX);
}

void note_input(const std::filesystem::path& path) {
  if (active_guard != nullptr) active_guard->inputs.insert(path);
}

std::filesystem::path follow_links(const std::filesystem::path& path) {
  constexpr int most_links = 40;  // as in Linux
  auto target = std::filesystem::absolute(path);
  for (int links = 0; links < most_links; ++links) {
    std::error_code error;
    const auto folder = std::filesystem::weakly_canonical(target.parent_path(), error);
    if (error) return target;
    target = folder / target.filename();
    if (is_descriptor(target) || !std::filesystem::is_symlink(target, error)) return target;
    target = folder / std::filesystem::read_symlink(target);
  }
  throw InputError(path.string() + " is a link that leads back to itself");
}

std::filesystem::path xdg_folder(const char* variable, const char* in_home) {
  const auto path_in = [](const char* name) {
    const char* value = std::getenv(name);
    return std::filesystem::path(value != nullptr ? value : "");
  };
  return path_in(variable).is_absolute() ? path_in(variable) : path_in("HOME") / in_home;
}

bool is_stream(const std::filesystem::path& path) {
  std::error_code absent;
  return std::filesystem::is_other(path, absent) || is_descriptor(follow_links(path));
}

WriteGuard::WriteGuard(Check check) : check(std::move(check)) {
  if (active_guard == nullptr) active_guard = this;
}

WriteGuard::~WriteGuard() {
  if (active_guard == this) active_guard = nullptr;
}

void require_unprotected(const std::filesystem::path& path) {
  if (active_guard != nullptr) active_guard->check(path, active_guard->inputs);
}

void write_file(const std::filesystem::path& path, std::string_view content) {
  write_file(path, [&](std::ostream& out) { out << content; });
}

void write_file(const std::filesystem::path& path,
                const std::function<void(std::ostream&)>& write) {
  require_unprotected(path);
  if (is_stream(path)) {
    std::ofstream out(path, std::ios::binary | std::ios::app);
    if (out) write(out);
    if (!out.flush()) fail_to_write(path);
    return;
  }
  const auto target = follow_links(path);
  const auto draft = fmt::format("{}.{}.part", target.string(), getpid());
  std::error_code ignored;  // the write then fails
  std::filesystem::create_directories(target.parent_path(), ignored);
  try {
    std::remove(draft.c_str());  // of a process that had our id
    const bool is_stored = replace_file(target, draft, [&](std::ostream& out) {
      write(out);
      require_unprotected(path);  // `write` may have read it
    });
    if (!is_stored) fail_to_write(path);
  } catch (...) {
    std::remove(draft.c_str());
    throw;
  }
}

TemporaryFile::TemporaryFile(const std::filesystem::path& parent) {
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
