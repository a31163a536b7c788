#include "tuner/backend/opencl/guarded_buffer.hpp"

#include <algorithm>
#include <cstring>

namespace tuner::opencl {
namespace {

std::span<const std::byte> between_guards(std::span<const std::byte> whole) {
  return whole.subspan(guard_bytes, whole.size() - 2 * guard_bytes);
}

bool same(std::span<const std::byte> a, std::span<const std::byte> b) {
  return std::memcmp(a.data(), b.data(), a.size()) == 0;
}

}  // namespace

GuardedBuffer::GuardedBuffer(const Queue& queue, std::span<const std::byte> content,
                             std::byte guard)
    : GuardedBuffer(queue, content, std::span(&guard, 1)) {}

GuardedBuffer::GuardedBuffer(const Queue& queue, std::span<const std::byte> content,
                             std::span<const std::byte> pattern)
    : queue_(queue),
      original_(content.size() + 2 * guard_bytes),
      collected_(original_.size()),
      whole_(queue.allocate(original_.size())) {
  for (std::size_t i = 0; i < guard_bytes; ++i)
    original_[i] = original_[guard_bytes + content.size() + i] = pattern[i % pattern.size()];
  std::ranges::copy(content, original_.begin() + guard_bytes);
  restore();
  window_ = window_of(whole_, content.size());
}

std::span<const std::byte> GuardedBuffer::original() const { return between_guards(original_); }
std::span<const std::byte> GuardedBuffer::collected() const { return between_guards(collected_); }

void GuardedBuffer::restore() const { queue_.write(whole_, 0, original_); }
void GuardedBuffer::overwrite(std::span<const std::byte> content) const {
  queue_.write(whole_, guard_bytes, content);
}
void GuardedBuffer::collect() { queue_.read(whole_, 0, collected_); }

bool GuardedBuffer::content_is_unchanged() const { return same(original(), collected()); }

std::optional<std::string> GuardedBuffer::trespass() const {
  const std::span before(original_);
  const std::span after(collected_);
  if (!same(before.last(guard_bytes), after.last(guard_bytes))) return "past";
  if (!same(before.first(guard_bytes), after.first(guard_bytes))) return "before";
  return std::nullopt;
}

}  // namespace tuner::opencl
