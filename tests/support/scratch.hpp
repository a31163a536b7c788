#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

namespace tests {

// A temporary folder.
class Scratch {
 public:
  Scratch() : path_(std::filesystem::temp_directory_path() / "tuner-test-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) std::abort();
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

}  // namespace tests
