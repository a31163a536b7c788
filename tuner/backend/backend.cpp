#include "tuner/backend/backend.hpp"

#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "tuner/core/text.hpp"

namespace tuner {

std::size_t cpu_flush_bytes() {
  constexpr std::size_t least = std::size_t{16} << 20U;
  const auto last_cache = static_cast<std::size_t>(std::max(0L, sysconf(_SC_LEVEL3_CACHE_SIZE)));
  return std::clamp(last_cache + last_cache / 2, least, gpu_flush_bytes);
}

std::string errors_in(const std::string& log) {
  constexpr std::size_t most_errors = 50;
  std::istringstream lines(log);
  std::vector<std::string> errors;
  for (std::string line; std::getline(lines, line) && errors.size() < most_errors;) {
    if (lower_case(line).find("error") != std::string::npos) errors.push_back(trimmed(line));
  }
  return errors.empty() ? trimmed(log.substr(0, log.find('\n'))) : join(errors, "\n");
}

}  // namespace tuner
