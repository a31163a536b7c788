// What each of the process's programs was built from.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "tools/preload/layer/driver.hpp"

namespace tuner::layer {

struct Source {
  std::string fingerprint;  // of the text, its includes and the options

  // Kept only for captures.
  std::string text;  // as a file that stands alone
  std::string options;
};

// A program that caches its binaries hides its source. So whenever it asks the driver for a binary,
// the source is noted in the user's cache, under the binary's hash.
class Programs {
 public:
  explicit Programs(bool is_capturing) : is_capturing_(is_capturing) {}

  // Null if it is not known.
  [[nodiscard]] std::shared_ptr<const Source> source_of(cl_program program) const;

  void forget(cl_program program);  // for a new one, which may have an old one's handle
  void note_build(cl_program program, const char* options);
  void note_made_from(cl_program program, std::string_view binary);
  void note_binaries(cl_program program, std::span<unsigned char* const> binaries) const;

 private:
  void adopt(cl_program program, Source source);

  bool is_capturing_;
  mutable std::mutex mutex_;
  std::map<cl_program, std::shared_ptr<const Source>> sources_;
};

}  // namespace tuner::layer
