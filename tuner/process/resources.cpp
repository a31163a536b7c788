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

// Version 2 of the control groups has the first file of each pair, and version 1 the second. "max"
// and -1 mean no limit.
void apply_control_group(const std::filesystem::path& group, Resources& resources) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota > 0 && period > 0)
    resources.cores =
        static_cast<int>(std::min<std::int64_t>(resources.cores, (quota + period - 1) / period));
  for (const auto& [file, usage] :
       {std::pair("memory.max", "anon"), std::pair("memory.limit_in_bytes", "total_rss")}) {
    if (std::int64_t limit = 0; std::ifstream(group / file) >> limit)
      resources.free_bytes =
          std::min(resources.free_bytes, limit - read_field(group / "memory.stat", usage));
  }
}

}  // namespace

Resources available_resources(const std::filesystem::path& root) {
  Resources resources{.free_bytes = read_field(root / "proc/meminfo", "MemAvailable:") * 1024};
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    resources.cores = CPU_COUNT(&allowed);
  }
  // A line is "NUMBER:CONTROLLERS:PATH". Version 1 has a folder for each list of controllers, and a
  // container sees its own group as that folder.
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    auto group = root / "sys/fs/cgroup" / controllers;
    apply_control_group(group, resources);
    for (const auto& part : std::filesystem::path(path).relative_path())
      apply_control_group(group /= part, resources);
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
