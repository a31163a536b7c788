// A shared object in this process. The preloaded library uses this too, so it needs nothing but the
// C and C++ runtimes.
#pragma once

#include <link.h>

#include <span>
#include <string>

#include "tuner/job/executor.hpp"

namespace tuner::kernels::clblast {

struct LoadedFile {
  std::string path;  // as the loader has it
  ElfW(Addr) base = 0;
  std::span<const ElfW(Phdr)> segments;

  template <typename T>
  [[nodiscard]] T* at(ElfW(Addr) offset) const {
    return reinterpret_cast<T*>(base + offset);  // NOLINT(performance-no-int-to-ptr)
  }
};

// Throws std::runtime_error if no file holds it.
LoadedFile file_holding(const void* address);

// CLBlast has no version function, so the id is the file's build ID, or else a hash of it.
Software identify(const LoadedFile& library);

}  // namespace tuner::kernels::clblast
