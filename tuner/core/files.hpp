#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/core/descriptor.hpp"

namespace tuner {

// For what people write: descriptions, source code and tables. docs/robustness.md states it.
inline constexpr std::uintmax_t largest_text_file = 16'000'000;

// Notes the file as an input. Throws InputError, also if it has more than `most_bytes`.
std::string read_file(const std::filesystem::path& path,
                      std::uintmax_t most_bytes = largest_text_file);

// For data whose size has been checked, or that we have made ourselves.
std::string read_whole_file(const std::filesystem::path& path);

// A file that the work under this thread's WriteGuard depends on, so that no output replaces it.
void note_input(const std::filesystem::path& path);

// The file that a write to `path` reaches, whether it exists or not.
std::filesystem::path follow_links(const std::filesystem::path& path);

// The folder that an XDG variable names, or else `in_home` below the home folder.
std::filesystem::path xdg_folder(const char* variable, const char* in_home);

// A device, a pipe, or an open descriptor such as /dev/stdout.
bool is_stream(const std::filesystem::path& path);

// While it exists, write_file shows it each path that this thread writes to, with the inputs that
// were noted so far. The check throws to refuse the path. Of nested guards, the outermost counts.
class WriteGuard {
 public:
  using Paths = std::set<std::filesystem::path>;
  using Check = std::function<void(const std::filesystem::path&, const Paths& inputs)>;

  explicit WriteGuard(Check check);
  WriteGuard(const WriteGuard&) = delete;
  WriteGuard& operator=(const WriteGuard&) = delete;
  ~WriteGuard();

  Check check;
  Paths inputs;
};

void require_unprotected(const std::filesystem::path& path);

// The file appears whole or not at all, with the permissions of the one that it replaces. Links are
// followed, missing folders are made, and a stream is appended to. Throws JobError, or the guard's
// error.
void write_file(const std::filesystem::path& path, std::string_view content);
void write_file(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);

// A place for a file, in a folder of its own that goes with this object. Those of killed commands
// go when the next is made. Throws JobError.
class TemporaryFile {
 public:
  explicit TemporaryFile(
      const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();

  [[nodiscard]] std::filesystem::path path() const { return folder_ + "/file"; }

 private:
  std::string folder_;
  Descriptor lock_;  // on the folder, for as long as it is in use
};

}  // namespace tuner
