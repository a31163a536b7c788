// A device buffer between two guard zones, which shows whether a kernel wrote where it should not.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tuner/backend/opencl/fenced_buffer.hpp"

namespace tuner::opencl {

class GuardedBuffer {
 public:
  GuardedBuffer(const Queue& queue, std::span<const std::byte> content, std::byte guard);

  // The guard zones repeat the pattern, whose size divides the content's and is a power of two.
  GuardedBuffer(const Queue& queue, std::span<const std::byte> content,
                std::span<const std::byte> pattern);

  // Begins after the first guard zone, at offset 0 as far as a kernel can tell.
  [[nodiscard]] cl_mem handle() const { return window_.get(); }

  [[nodiscard]] std::span<const std::byte> original() const;
  void restore() const;
  void overwrite(std::span<const std::byte> content) const;  // on the device

  // Copies the buffer and its guard zones to the host, for the functions below.
  void collect();
  [[nodiscard]] std::span<const std::byte> collected() const;
  [[nodiscard]] bool content_is_unchanged() const;

  // "before" or "past", if a guard zone has changed.
  [[nodiscard]] std::optional<std::string> trespass() const;

 private:
  const Queue& queue_;
  std::vector<std::byte> original_;  // with the guard zones
  std::vector<std::byte> collected_;
  Buffer whole_;
  Buffer window_;
};

}  // namespace tuner::opencl
