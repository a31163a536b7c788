#include "tuner/backend/guarded_image.hpp"

#include <algorithm>

namespace tuner {

GuardedImage::GuardedImage(const Backend& backend, const ImageFormat& format) : backend_(backend) {
  if (backend.device().is_cpu()) {
    memory_ =
        std::make_unique<Zone[]>(format.bytes() / sizeof(Zone) + 3);  // NOLINT(*-avoid-c-arrays)
    guard_.resize(sizeof(Zone));
  }
  image_ = backend.make_image(format, memory_ ? start() + guard_.size() : nullptr);
}

void GuardedImage::set_guards(std::span<const std::byte> pattern) {
  if (!memory_) return;
  for (std::size_t i = 0; i < guard_.size(); ++i) guard_[i] = pattern[i & (pattern.size() - 1)];
  std::ranges::copy(guard_, start());
  std::ranges::copy(guard_, start() + guard_.size() + size());
}

bool GuardedImage::holds(std::span<const std::byte> content) const {
  std::vector<std::byte> pixels(size());
  read(pixels);
  return std::ranges::equal(pixels, content);
}

std::optional<std::string> GuardedImage::overrun() const {
  if (!memory_) return std::nullopt;
  if (!std::equal(guard_.begin(), guard_.end(), start() + guard_.size() + size())) return "past";
  if (!std::equal(guard_.begin(), guard_.end(), start())) return "before";
  return std::nullopt;
}

}  // namespace tuner
