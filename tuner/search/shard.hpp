// One of several searches that divide a space among them. A configuration's text decides whose it
// is, so they need not talk to each other, nor have equal spaces.
#pragma once

#include "tuner/space/space.hpp"

namespace tuner {

struct Shard {
  int index = 0;
  int count = 1;

  [[nodiscard]] bool has(const Space& space, const Point& point) const;

  // These points, with one of this shard's nearby in place of each that is another's.
  [[nodiscard]] std::vector<Point> near(const Space& space, std::vector<Point> points) const;

  // The same configurations, divided further.
  [[nodiscard]] Shard part(int part, int parts) const {
    return {index + count * part, count * parts};
  }
};

}  // namespace tuner
