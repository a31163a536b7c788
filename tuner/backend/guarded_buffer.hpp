// A device buffer between two guard zones, which show whether a kernel wrote outside it. The host
// keeps no copy of the content, so the buffer may be very large.
#pragma once

#include <optional>

#include "tuner/backend/backend.hpp"

namespace tuner {

// NaN at every floating-point width. It poisons outputs and guards inputs, so that an element that
// is not written, or is computed from beyond an input, spoils the result.
inline constexpr std::byte nan_byte{0xFF};

// Guards outputs. It differs from nan_byte, because a stray write is often of that very NaN.
inline constexpr std::byte output_guard_byte{0xFE};

class GuardedBuffer {
 public:
  GuardedBuffer(const Backend& backend, std::size_t bytes);  // poisoned

  // The guard zones repeat the pattern, whose size divides the content's and is a power of two.
  GuardedBuffer(const Backend& backend, std::span<const std::byte> content,
                std::span<const std::byte> pattern);

  // What a kernel is given: the part between the guard zones.
  [[nodiscard]] const Buffer& inner() const { return inner_; }
  [[nodiscard]] std::size_t size() const { return bytes_; }

  void write(std::size_t offset, std::span<const std::byte> data) const;
  void read(std::size_t offset, std::span<std::byte> data) const;
  void poison() const;               // fills it with NaN, and restores the guard zones
  void fill(std::byte value) const;  // leaves the guard zones as they are
  void set_guards(std::span<const std::byte> pattern);
  void restore_guards() const;

  // These read the device. The second gives "before" or "past" if that guard zone has changed.
  [[nodiscard]] bool holds(std::span<const std::byte> content) const;
  [[nodiscard]] std::optional<std::string> overrun() const;

 private:
  // Several rows of a large matrix, and a multiple of every device's alignment for slices.
  static constexpr std::size_t guard_bytes = std::size_t{64} * 1024;

  [[nodiscard]] bool matches(std::size_t offset, std::span<const std::byte> wanted) const;

  const Backend& backend_;
  std::size_t bytes_;
  Buffer whole_ = backend_.allocate(bytes_ + 2 * guard_bytes);
  Buffer inner_ = backend_.slice(whole_, guard_bytes, bytes_);
  std::vector<std::byte> guard_ = std::vector(guard_bytes, output_guard_byte);
};

}  // namespace tuner
