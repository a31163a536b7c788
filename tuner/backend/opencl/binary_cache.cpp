#include "tuner/backend/opencl/binary_cache.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "tuner/core/files.hpp"
#include "tuner/core/text.hpp"

namespace tuner::opencl {
namespace {

constexpr std::size_t most_binaries = 512;
constexpr std::size_t checksum_size = 16;

std::filesystem::path binary_folder() {
  const auto cache = xdg_folder("XDG_CACHE_HOME", ".cache");
  if (!cache.is_absolute()) throw std::runtime_error("there is no home folder");
  return cache / "tuner" / "binaries";
}

// A file has this, the binary's fingerprint, and the binary.
std::string heading_of(const BinaryKey& key) {
  return fmt::format("{}\n{}\n{}\n{}\n{}", trimmed(key.device), trimmed(key.platform_version),
                     trimmed(key.driver), key.source.size(), key.source);
}

}  // namespace

std::string load_binary(const BinaryKey& key) try {
  const auto heading = heading_of(key);
  const auto file = read_whole_file(binary_folder() / fingerprint(heading));
  auto binary = file.substr(heading.size() + checksum_size);
  return file.starts_with(heading + fingerprint(binary)) ? binary : "";
} catch (const std::exception&) {
  return {};
}

void store_binary(const BinaryKey& key, const std::string& binary) try {
  namespace fs = std::filesystem;
  const auto heading = heading_of(key);
  const auto folder = binary_folder();
  fs::create_directories(folder);
  fs::permissions(folder, fs::perms::owner_all);  // a CPU's binary is code that programs will run
  write_file(folder / fingerprint(heading), heading + fingerprint(binary) + binary);
  std::vector<std::pair<fs::file_time_type, fs::path>> files;
  for (const auto& file : fs::directory_iterator(folder))
    files.emplace_back(file.last_write_time(), file.path());
  std::ranges::sort(files, std::greater());
  for (auto i = most_binaries; i < files.size(); ++i) fs::remove(files[i].second);
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a program can build it again
}

}  // namespace tuner::opencl
