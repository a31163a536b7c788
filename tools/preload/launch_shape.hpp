// What tells a program's launches apart.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "tuner/core/text.hpp"

namespace tuner::preload {

using Extents = std::array<std::size_t, 3>;

// Axes that it lacks have zeros, and so has a local size that is left to the driver.
struct LaunchShape {
  std::size_t dimensions = 0;
  Extents global{};
  Extents offset{};
  Extents local{};

  auto operator<=>(const LaunchShape&) const = default;
};

// `kernel` is a hash of the source, the options and the kernel's name. Results are stored under
// this key, so it must stay the same from release to release.
inline std::uint64_t launch_key(std::uint64_t kernel, const LaunchShape& shape) {
  const auto& [dimensions, global, offset, local] = shape;
  const std::array<std::uint64_t, 11> words{kernel,    dimensions, global[0], global[1],
                                            global[2], offset[0],  offset[1], offset[2],
                                            local[0],  local[1],   local[2]};
  return stable_hash({reinterpret_cast<const char*>(words.data()), sizeof words});
}

// "640×360"; "auto" for zeros.
inline std::string extents_text(const Extents& extents, std::size_t dimensions) {
  if (extents[0] == 0) return "auto";
  std::string text;
  for (std::size_t i = 0; i < dimensions; ++i)
    text += (i > 0 ? "×" : "") + std::to_string(extents.at(i));
  return text;
}

}  // namespace tuner::preload
