#include "tuner/backend/opencl/cache_bypass.hpp"

#include <fmt/format.h>

#include <random>

namespace tuner::opencl {
namespace {

std::string present_suffix;  // a worker compiles on one thread

}  // namespace

// A comment would not do, as PoCL's key is the preprocessed source.
CacheBypass::CacheBypass() {
  present_suffix = fmt::format("\n\n__constant int tuner_unique_{} = 1;\n", std::random_device()());
}

CacheBypass::~CacheBypass() { present_suffix.clear(); }

const std::string& CacheBypass::suffix() { return present_suffix; }

}  // namespace tuner::opencl
