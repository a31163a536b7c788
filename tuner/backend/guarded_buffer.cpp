#include "tuner/backend/guarded_buffer.hpp"

#include <algorithm>
#include <cstring>

namespace tuner {

GuardedBuffer::GuardedBuffer(const Backend& backend, std::size_t bytes)
    : backend_(backend), bytes_(std::max<std::size_t>(bytes, 1)) {
  poison();
}

GuardedBuffer::GuardedBuffer(const Backend& backend, std::span<const std::byte> content,
                             std::span<const std::byte> pattern)
    : backend_(backend), bytes_(content.size()) {
  write(0, content);
  set_guards(pattern);
}

void GuardedBuffer::write(std::size_t offset, std::span<const std::byte> data) const {
  backend_.write(whole_, guard_bytes + offset, data);
}

void GuardedBuffer::read(std::size_t offset, std::span<std::byte> data) const {
  backend_.read(whole_, guard_bytes + offset, data);
}

void GuardedBuffer::poison() const {
  fill(nan_byte);
  restore_guards();
}

void GuardedBuffer::fill(std::byte value) const {
  const auto rest = bytes_ % Backend::fill_unit;
  if (bytes_ > rest) backend_.fill(whole_, guard_bytes, bytes_ - rest, value);
  if (rest > 0) write(bytes_ - rest, std::vector(rest, value));
}

void GuardedBuffer::set_guards(std::span<const std::byte> pattern) {
  for (std::size_t i = 0; i < guard_bytes; ++i) guard_[i] = pattern[i & (pattern.size() - 1)];
  restore_guards();
}

void GuardedBuffer::restore_guards() const {
  backend_.write(whole_, 0, guard_);
  backend_.write(whole_, guard_bytes + bytes_, guard_);
}

bool GuardedBuffer::holds(std::span<const std::byte> content) const {
  return matches(guard_bytes, content);
}

std::optional<std::string> GuardedBuffer::overrun() const {
  if (!matches(guard_bytes + bytes_, guard_)) return "past";
  if (!matches(0, guard_)) return "before";
  return std::nullopt;
}

// Reads a few megabytes at a time, so that a large buffer is never copied whole.
bool GuardedBuffer::matches(std::size_t offset, std::span<const std::byte> wanted) const {
  std::vector<std::byte> part(std::min(wanted.size(), std::size_t{1} << 22U));
  for (std::size_t at = 0; at < wanted.size(); at += part.size()) {
    part.resize(std::min(part.size(), wanted.size() - at));
    backend_.read(whole_, offset + at, part);
    if (std::memcmp(part.data(), &wanted[at], part.size()) != 0) return false;
  }
  return true;
}

}  // namespace tuner
