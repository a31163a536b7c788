#include "tuner/backend/opencl/fenced_buffer.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

namespace tuner::opencl {

Buffer window_of(const Buffer& whole, std::size_t bytes) {
  const cl_buffer_region region{guard_bytes, bytes};
  cl_int status = CL_SUCCESS;
  Buffer window(clCreateSubBuffer(whole.get(), CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION,
                                  &region, &status));
  require(status, "clCreateSubBuffer");
  return window;
}

FencedBuffer::FencedBuffer(const Queue& queue, std::size_t bytes)
    : queue_(queue),
      bytes_(std::max<std::size_t>(bytes, 1)),
      whole_(queue.allocate(bytes_ + 2 * guard_bytes)),
      window_(window_of(whole_, bytes_)) {
  poison();
}

FencedBuffer::FencedBuffer(const Queue& queue, std::span<const std::byte> content,
                           std::span<const std::byte> pattern)
    : queue_(queue),
      bytes_(content.size()),
      whole_(queue.allocate(bytes_ + 2 * guard_bytes)),
      window_(window_of(whole_, bytes_)) {
  write(0, content);
  set_guards(pattern);
}

void FencedBuffer::set_guards(std::span<const std::byte> pattern) {
  for (std::size_t i = 0; i < guard_bytes; ++i) guard_[i] = pattern[i & (pattern.size() - 1)];
  queue_.write(whole_, 0, guard_);
  queue_.write(whole_, guard_bytes + bytes_, guard_);
}

bool FencedBuffer::holds(std::span<const std::byte> content) const {
  std::vector<std::byte> part(std::min(content.size(), std::size_t{1} << 22U));
  for (std::size_t at = 0; at < content.size(); at += part.size()) {
    part.resize(std::min(part.size(), content.size() - at));
    read(at, part);
    if (std::memcmp(part.data(), &content[at], part.size()) != 0) return false;
  }
  return true;
}

void FencedBuffer::poison() const {
  // Drivers fill by the pattern, so a long one is many times faster.
  std::array<std::byte, 16> pattern{};
  pattern.fill(nan_byte);
  const auto covered = (bytes_ + pattern.size() - 1) / pattern.size() * pattern.size();
  require(clEnqueueFillBuffer(queue_.handle(), whole_.get(), pattern.data(), pattern.size(),
                              guard_bytes, covered, 0, nullptr, nullptr),
          "clEnqueueFillBuffer");
  queue_.write(whole_, 0, guard_);
  queue_.write(whole_, guard_bytes + bytes_, guard_);
}

void FencedBuffer::write(std::size_t offset, std::span<const std::byte> data) const {
  queue_.write(whole_, guard_bytes + offset, data);
}

void FencedBuffer::read(std::size_t offset, std::span<std::byte> data) const {
  queue_.read(whole_, guard_bytes + offset, data);
}

std::optional<std::string> FencedBuffer::trespass() const {
  const auto is_intact = [&](std::size_t offset) {
    std::vector<std::byte> guard(guard_bytes);
    queue_.read(whole_, offset, guard);
    return std::memcmp(guard.data(), guard_.data(), guard_bytes) == 0;
  };
  if (!is_intact(guard_bytes + bytes_)) return "past";
  if (!is_intact(0)) return "before";
  return std::nullopt;
}

}  // namespace tuner::opencl
