// Programs that tuning has built, so that a user's program need not build them again. They are
// files in tuner/binaries/ of the XDG cache folder. The preloaded library shares this, so it calls
// no OpenCL function.
#pragma once

#include <string>

namespace tuner::opencl {

// All that a binary depends on.
struct BinaryKey {
  std::string device;
  std::string platform_version;
  std::string driver;
  std::string source;  // which is built without options
};

// Empty unless a whole binary is kept for just this key.
std::string load_binary(const BinaryKey& key);

// The oldest binaries make room for it. If it cannot be written, it is not kept.
void store_binary(const BinaryKey& key, const std::string& binary);

}  // namespace tuner::opencl
