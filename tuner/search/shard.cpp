#include "tuner/search/shard.hpp"

#include "tuner/core/text.hpp"

namespace tuner {

bool Shard::has(const Space& space, const Point& point) const {
  if (count == 1) return true;
  constexpr std::uint64_t golden = 0x9E3779B97F4A7C15;  // stirs the last characters in
  const auto hash = stable_hash(to_text(space.configuration(point))) * golden >> 32U;
  return static_cast<int>(hash % static_cast<std::uint64_t>(count)) == index;
}

std::vector<Point> Shard::near(const Space& space, std::vector<Point> points) const {
  constexpr int most_draws = 200;
  constexpr int draws_per_distance = 50;
  Random random(static_cast<std::uint64_t>(index));
  for (auto& point : points) {
    const auto origin = point;
    for (int i = 0; i < most_draws && !has(space, point); ++i)
      point = space.wander(origin, 1 + i / draws_per_distance, random);
  }
  return points;
}

}  // namespace tuner
