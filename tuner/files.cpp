#include "tuner/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <fstream>
#include <sstream>

#include "tuner/error.hpp"
#include "tuner/worker/descriptor.hpp"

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
  write_file(path, [&](std::ostream& out) { out << content; });
}

void write_file(const std::filesystem::path& path,
                const std::function<void(std::ostream&)>& write) {
  const auto draft = fmt::format("{}.{}.part", path.string(), getpid());
  try {
    std::ofstream out(draft, std::ios::binary);
    if (out) write(out);
    out.close();
    const bool is_stored = out && fsync(Descriptor(open(draft.c_str(), O_RDONLY)).get()) == 0;
    if (!is_stored || std::rename(draft.c_str(), path.c_str()) != 0) {
      throw JobError(fmt::format("cannot write {}: {}", path.string(), std::strerror(errno)));
    }
  } catch (...) {
    std::remove(draft.c_str());
    throw;
  }
}

TemporaryFile::TemporaryFile() : folder_(std::filesystem::temp_directory_path() / "tuner-XXXXXX") {
  if (mkdtemp(folder_.data()) == nullptr)
    throw JobError(fmt::format("cannot make {}: {}", folder_, std::strerror(errno)));
}

TemporaryFile::~TemporaryFile() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

}  // namespace tuner
