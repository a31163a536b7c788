// A device buffer between two guard zones. The host keeps no copy, so it may be very large; see
// guarded_buffer.hpp for one whose content is remembered.
#pragma once

#include <optional>
#include <span>
#include <string>

#include <vector>
#include "tuner/backend/opencl/queue.hpp"

namespace tuner::opencl {

// Several rows of a large matrix, and a multiple of every device's alignment for sub-buffers.
inline constexpr std::size_t guard_bytes = std::size_t{64} * 1024;

// NaN at every floating-point width. It poisons outputs and guards inputs, so that an element that
// is not written, or is computed from beyond an input, spoils the result.
inline constexpr std::byte nan_byte{0xFF};

// Guards outputs. It differs from nan_byte, because a stray write is often of that very NaN.
inline constexpr std::byte output_guard_byte{0xFE};

// The sub-buffer between the guard zones.
Buffer window_of(const Buffer& whole, std::size_t bytes);

class FencedBuffer {
 public:
  FencedBuffer(const Queue& queue, std::size_t bytes);  // poisoned

  // The guard zones repeat the pattern, whose size divides the content's and is a power of two.
  FencedBuffer(const Queue& queue, std::span<const std::byte> content,
               std::span<const std::byte> pattern);

  [[nodiscard]] cl_mem handle() const { return window_.get(); }
  [[nodiscard]] std::size_t size() const { return bytes_; }

  void poison() const;  // and mends the guard zones
  void set_guards(std::span<const std::byte> pattern);
  void write(std::size_t offset, std::span<const std::byte> data) const;
  void read(std::size_t offset, std::span<std::byte> data) const;

  [[nodiscard]] bool holds(std::span<const std::byte> content) const;

  // "before" or "past", if a guard zone has changed. It asks the device.
  [[nodiscard]] std::optional<std::string> trespass() const;

 private:
  const Queue& queue_;
  std::size_t bytes_;
  Buffer whole_;
  Buffer window_;
  std::vector<std::byte> guard_ = std::vector(guard_bytes, output_guard_byte);
};

}  // namespace tuner::opencl
