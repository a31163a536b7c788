#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <future>
#include <vector>

namespace tuner {

// Calls work(begin, end) for parts of a long range, each on a thread of its own.
inline void in_parts(std::size_t count, const std::function<void(std::size_t, std::size_t)>& work) {
  constexpr std::size_t least_part = 1U << 20U;
  constexpr std::size_t most_parts = 8;
  const auto parts = std::clamp<std::size_t>(count / least_part, 1, most_parts);
  std::vector<std::future<void>> others;
  for (std::size_t i = 1; i < parts; ++i)
    others.push_back(
        std::async(std::launch::async, work, i * count / parts, (i + 1) * count / parts));
  work(0, count / parts);
  for (auto& other : others) other.get();
}

}  // namespace tuner
