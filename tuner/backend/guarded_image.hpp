// An image with the functions of a GuardedBuffer. On a CPU it lies in the host's memory, between
// guard zones. A GPU lays images out in its own way, and keeps accesses inside them.
#pragma once

#include <optional>

#include "tuner/backend/backend.hpp"

namespace tuner {

class GuardedImage {
 public:
  GuardedImage(const Backend& backend, const ImageFormat& format);

  [[nodiscard]] const Image& inner() const { return image_; }

  void write(std::span<const std::byte> pixels) const { backend_.write(image_, pixels); }
  void read(std::span<std::byte> pixels) const { backend_.read(image_, pixels); }
  void set_guards(std::span<const std::byte> pattern);

  [[nodiscard]] bool holds(std::span<const std::byte> content) const;
  [[nodiscard]] std::optional<std::string> overrun() const;

 private:
  // Drivers use the host's memory in place only if it is aligned.
  struct alignas(4096) Zone {
    std::array<std::byte, std::size_t{64} * 1024> bytes;
  };

  [[nodiscard]] std::size_t size() const { return image_.format.bytes(); }
  [[nodiscard]] std::byte* start() const { return reinterpret_cast<std::byte*>(memory_.get()); }

  const Backend& backend_;
  std::unique_ptr<Zone[]> memory_;  // NOLINT(*-avoid-c-arrays)
  std::vector<std::byte> guard_;
  Image image_;
};

}  // namespace tuner
