// The content of an argument, or of its reference.
#pragma once

#include <filesystem>

#include "kernels/spec/kernel_spec.hpp"
#include "tuner/core/entry.hpp"

namespace tuner::kernels::spec {

struct Filling {
  const Argument& argument;
  std::optional<std::size_t> count;
  std::uint64_t seed = 0;  // unless the entry has one
  Scope scope;
  std::filesystem::path folder;  // of the T1 file
};

// As the entry's FillType says. Throws InputError.
std::string filled(const Entry& entry, const Filling& filling);

// Beside the T1 file; else where Kernel Tuner and KTT look too. Throws InputError.
std::filesystem::path locate_file(const Entry& name, const std::filesystem::path& folder);

// Throws InputError if an argument of this size would leave the workers too little.
void require_memory(const Entry& entry, double bytes);

// Throws InputError unless a FillValue has one number, or one for each member.
void require_one_for_each(const Entry& numbers, std::size_t count, const Layout& layout);

}  // namespace tuner::kernels::spec
