#include "tuner/files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <fstream>
#include <sstream>

#include "tuner/error.hpp"

namespace tuner {

std::string read_file(const std::filesystem::path& path) {
  std::ifstream in(path, std::ios::binary);
  if (!in) throw InputError(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
  if (std::filesystem::is_directory(path))
    throw InputError(path.string() + " is a folder, not a file");
  std::ostringstream content;
  content << in.rdbuf();
  return std::move(content).str();
}

void write_file(const std::filesystem::path& path, std::string_view content) {
  const auto draft = fmt::format("{}.{}.part", path.string(), getpid());
  std::FILE* file = std::fopen(draft.c_str(), "wb");
  bool written = file != nullptr &&
                 std::fwrite(content.data(), 1, content.size(), file) == content.size() &&
                 std::fflush(file) == 0 && fsync(fileno(file)) == 0;
  written = file != nullptr && std::fclose(file) == 0 && written;
  if (written && std::rename(draft.c_str(), path.c_str()) == 0) return;
  const std::string cause = std::strerror(errno);
  std::remove(draft.c_str());
  throw JobError(fmt::format("cannot write {}: {}", path.string(), cause));
}

}  // namespace tuner
