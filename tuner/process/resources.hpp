// How many workers this machine can bear.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "tuner/core/device.hpp"

namespace tuner {

struct Resources {
  int cores = 1;  // by the affinity mask and the control group's quota
  std::int64_t free_bytes = 0;
};

Resources available_resources(const std::filesystem::path& root = "/");  // that has proc and sys

struct PoolSize {
  int workers = 1;
  std::int64_t memory_limit = 0;  // resident bytes per worker
};

// `data_bytes` is what one copy of the problem's buffers takes.
PoolSize size_pool(const Resources& resources, const Device& device, std::int64_t data_bytes,
                   std::optional<int> wanted);

// Left to itself, malloc returns large blocks to the system, and getting them again can take longer
// than all that is done with them. This is for workers.
void keep_freed_memory();

}  // namespace tuner
