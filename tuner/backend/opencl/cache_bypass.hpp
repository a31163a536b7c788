// Drivers keep compiled programs on disk. A job sets its time limits and plans its budget by how
// long one compile takes, so that compile must not come from the driver's cache.
#pragma once

#include <string>

namespace tuner::opencl {

// While one exists, every source is made unique, so that no cache has it.
class CacheBypass {
 public:
  CacheBypass();
  CacheBypass(const CacheBypass&) = delete;
  CacheBypass& operator=(const CacheBypass&) = delete;
  ~CacheBypass();

  // To be appended to a source: a declaration that no driver has seen, or else nothing.
  static const std::string& suffix();
};

}  // namespace tuner::opencl
