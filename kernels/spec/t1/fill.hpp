// The content of an argument, or of its reference.
#pragma once

#include <filesystem>

#include "kernels/spec/elements.hpp"
#include "tuner/core/entry.hpp"

namespace tuner::kernels::spec {

struct Filling {
  ElementType type;
  std::optional<std::size_t> count;
  std::uint64_t seed = 0;  // unless the entry has one
  Scope scope;
  std::filesystem::path folder;  // of the T1 file
};

// As the entry's FillType says. Throws InputError.
std::string filled(const Entry& entry, const Filling& filling);

// Beside the T1 file; else where Kernel Tuner and KTT look too. Throws InputError.
std::filesystem::path locate_file(const Entry& name, const std::filesystem::path& folder);

}  // namespace tuner::kernels::spec
