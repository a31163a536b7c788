#include "tools/cli/output_path.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "tuner/error.hpp"

namespace tuner::cli {

namespace fs = std::filesystem;

void require_output_folder(const fs::path& folder) {
  if (folder.empty()) throw InputError("--output is empty; name a folder");
  auto existing = fs::absolute(folder);
  while (access(existing.c_str(), F_OK) != 0) existing = existing.parent_path();
  if (!fs::is_directory(existing) || access(existing.c_str(), W_OK) != 0) {
    throw InputError(fmt::format("cannot write to {}: {} is not a folder that you can write to",
                                 folder.string(), existing.string()));
  }
}

void require_output_file(const fs::path& path) {
  if (!path.has_filename() || (fs::exists(path) && !fs::is_regular_file(path))) {
    throw InputError(
        fmt::format("the output is one file, and '{}' cannot be that; name a file", path.string()));
  }
  require_output_folder(fs::absolute(path).parent_path());
}

void require_other_than(const fs::path& path, const fs::path& other, const std::string& what) {
  if (std::error_code absent; fs::equivalent(path, other, absent) || path == other)
    throw InputError(fmt::format("{} is {} itself; name another file", path.string(), what));
}

}  // namespace tuner::cli
