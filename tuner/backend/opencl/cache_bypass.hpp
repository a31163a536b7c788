// Drivers keep compiled programs on disk. A compile that stands for all of a job's others must not
// come from there, or the job's limits and its plan for the budget would be far too tight.
#pragma once

#include <string>

namespace tuner::opencl {

// While one exists, programs are compiled in earnest.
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
