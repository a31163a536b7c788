#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>

namespace tuner {

// Throws InputError.
std::string read_file(const std::filesystem::path& path);

// The file appears whole or not at all. Throws JobError.
void write_file(const std::filesystem::path& path, std::string_view content);
void write_file(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);

// A place for a file, in a folder of its own that goes with this object. Throws JobError.
class TemporaryFile {
 public:
  TemporaryFile();
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();

  [[nodiscard]] std::filesystem::path path() const { return folder_ + "/file"; }

 private:
  std::string folder_;
};

}  // namespace tuner
