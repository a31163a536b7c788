#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>

#include "tuner/worker/descriptor.hpp"

namespace tuner {

// For what people write: descriptions, source code and tables. docs/robustness.md states it.
inline constexpr std::uintmax_t largest_text_file = 16'000'000;

// Throws InputError, also if the file has more than `most_bytes`.
std::string read_file(const std::filesystem::path& path,
                      std::uintmax_t most_bytes = largest_text_file);

// For data whose size has been checked, or that we have made ourselves.
std::string read_whole_file(const std::filesystem::path& path);

// The file appears whole or not at all. Throws JobError.
void write_file(const std::filesystem::path& path, std::string_view content);
void write_file(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);

// A place for a file, in a folder of its own that goes with this object. Those of killed commands
// go when the next is made. Throws JobError.
class TemporaryFile {
 public:
  TemporaryFile();
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();

  [[nodiscard]] std::filesystem::path path() const { return folder_ + "/file"; }

 private:
  std::string folder_;
  Descriptor lock_;  // on the folder, for as long as it is in use
};

}  // namespace tuner
