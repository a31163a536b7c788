#include "tuner/process/resources.hpp"

#include <sched.h>

#include <malloc.h>
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>

namespace tuner {
namespace {

// A driver with its compiler loaded, and room for a large compile.
constexpr std::int64_t worker_base_bytes = 800'000'000;
// What a context takes of a GPU's memory.
constexpr std::int64_t context_bytes = 600'000'000;
// On the host, the data and the copy that is read back; on the device, the data and the padding.
constexpr std::int64_t copies = 2;

std::int64_t read_field(const std::filesystem::path& file, const std::string& name) {
  std::ifstream in(file);
  std::int64_t value = 0;
  for (std::string word; in >> word;) {
    if (word == name && in >> value) break;
  }
  return value;
}

// A limit that reads "max" does not parse, and so does not apply.
void apply_control_group(const std::filesystem::path& group, Resources& resources) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (std::ifstream(group / "cpu.max") >> quota >> period) {
    resources.cores = std::min(resources.cores, static_cast<int>((quota + period - 1) / period));
  }
  if (std::int64_t limit = 0; std::ifstream(group / "memory.max") >> limit) {
    const auto used = read_field(group / "memory.stat", "anon");
    resources.free_bytes = std::min(resources.free_bytes, limit - used);
  }
}

}  // namespace

Resources available_resources() {
  Resources resources{.free_bytes = read_field("/proc/meminfo", "MemAvailable:") * 1024};
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    resources.cores = CPU_COUNT(&allowed);
  }
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/")) continue;
    std::filesystem::path group = "/sys/fs/cgroup";
    apply_control_group(group, resources);
    for (const auto& part : std::filesystem::path(line.substr(4))) {
      apply_control_group(group /= part, resources);
    }
  }
  return resources;
}

PoolSize size_pool(const Resources& resources, const Device& device, std::int64_t data_bytes,
                   std::optional<int> wanted) {
  const auto host_bytes = worker_base_bytes + copies * data_bytes * (device.is_cpu() ? 2 : 1);
  auto workers =
      std::min<std::int64_t>(wanted.value_or(resources.cores), resources.free_bytes / host_bytes);
  if (!device.is_cpu()) {
    workers = std::min(workers, device.global_memory / (context_bytes + copies * data_bytes));
  }
  workers = std::max<std::int64_t>(workers, 1);
  return {.workers = static_cast<int>(workers),
          .memory_limit = std::max(resources.free_bytes / workers, host_bytes)};
}

void keep_freed_memory() {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, std::numeric_limits<int>::max());
}

}  // namespace tuner
