#include "db/warm_start.hpp"

#include "tests/db/fixture.hpp"
#include "tests/support/catch.hpp"

using namespace tuner;
using namespace tuner::db;
using namespace tests;

TEST_CASE("A search begins at the standing winners of the most similar problems") {
  std::vector<Winner> stored;
  const auto add = [&](std::int64_t id) -> Winner& {
    return stored.emplace_back(
        Winner{.subject = subject(), .standing = standing(id, 1), .verified = true});
  };
  add(1);  // the problem's own, which the final takes up
  add(2).subject.device = {.name = "Other GPU", .vendor = "Another", .type = "GPU"};
  add(3).subject.problem.precision = Precision::f64;
  add(4).subject.problem.arguments["m"] = 128;
  add(4).subject.problem.arguments["m"] = 256;
  add(5).subject.device.driver = "0.9";
  add(6).subject.device = {.name = "Test CPU", .type = "CPU"};
  add(7).subject.problem.kernel = "xdot";
  add(8).subject.device.driver = "0.8";
  stored.back().has_failed = true;

  CHECK(related_winners(stored, subject(), 10) == std::vector{set(5), set(4), set(3), set(2)});
  CHECK(related_winners(stored, subject(), 1) == std::vector{set(5)});
}
