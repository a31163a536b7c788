#include "tuner/search/strategy.hpp"

#include <cmath>
#include <deque>
#include <utility>

#include "tests/support/catch.hpp"
#include "tuner/space/space_file.hpp"

using namespace tuner;

namespace {

ConstrainedSpace cube(int dimensions, int side) {
  SpaceDescription description{.variants = {{.constraints = {"P0 + P1 != 3"}}}};
  for (int d = 0; d < dimensions; ++d) {
    description.parameters.push_back("P" + std::to_string(d));
    auto& values = description.variants[0].values[description.parameters.back()];
    for (int i = 0; i < side; ++i) values.emplace_back(i);
  }
  return {description, {}};
}

// Least, at 1, where every index is 3. Everything with P0 = 0 fails.
Observation bowl(const Point& point) {
  double time = 1;
  for (const double index : point) time += (index - 3) * (index - 3) / 10;
  return point[0] == 0 ? Observation{} : Observation{time};
}

std::vector<Point> visit(Strategy& strategy, std::size_t count, std::size_t in_flight = 1) {
  std::vector<Point> visited;
  std::deque<Point> pending;
  while (visited.size() < count) {
    const auto point = strategy.ask();
    if (!point) break;
    visited.push_back(*point);
    pending.push_back(*point);
    if (pending.size() < in_flight) continue;
    strategy.tell(pending.front(), bowl(pending.front()));
    pending.pop_front();
  }
  return visited;
}

double best_time(const std::vector<Point>& points) {
  double best = HUGE_VAL;
  for (const auto& point : points) best = std::min(best, bowl(point).time.value_or(best));
  return best;
}

}  // namespace

TEST_CASE("Every strategy covers a small space once, and skips what it was told of") {
  const auto space = cube(3, 4);
  const auto all = space.list(1000).value();
  const auto in_flight = GENERATE(1U, 16U, 100U);
  for (const auto& entry : strategies()) {
    INFO(entry.name);
    const auto strategy = entry.make({space, 1, {all[5], all[0]}});
    strategy->tell(all[0], bowl(all[0]));
    const auto visited = visit(*strategy, 1000, in_flight);
    CHECK(visited.size() == all.size() - 1);
    CHECK(PointSet(visited.begin(), visited.end()) == PointSet(all.begin() + 1, all.end()));
  }
}

TEST_CASE("A seed repeats a strategy's choices") {
  const auto space = cube(6, 8);
  for (const auto& entry : strategies()) {
    INFO(entry.name);
    const auto first = visit(*entry.make({space, 7}), 40, 3);
    CHECK(first == visit(*entry.make({space, 7}), 40, 3));
    CHECK((first == visit(*entry.make({space, 8}), 40, 3)) == (entry.name == "exhaustive"));
  }
}

TEST_CASE("The default strategy finds the optimum of a space too large to list") {
  const auto space = cube(8, 10);
  const auto in_flight = GENERATE(1U, 8U);
  CHECK(best_time(visit(*strategies().front().make({space, 1}), 200, in_flight)) <= 1.1);
  CHECK(best_time(visit(*find_strategy("random").make({space, 1}), 200, in_flight)) > 1.3);
}

TEST_CASE("The default strategy tries the starting points first") {
  const auto space = cube(4, 8);
  const std::vector<Point> starts{{5, 5, 5, 5}, {2, 2, 2, 2}};
  CHECK(visit(*strategies().front().make({space, 1, starts}), 2) == starts);
}

TEST_CASE("The default strategy avoids what is costly and no faster") {
  const auto space = cube(6, 8);
  const auto total_cost = [&](bool is_told) {
    const auto strategy = strategies().front().make({space, 1});
    double total = 0;
    for (int i = 0; i < 100; ++i) {
      auto point = strategy->ask().value();
      const auto unrolling = std::exchange(point[5], 3);  // which has no effect on speed
      const auto time = bowl(point).time;
      point[5] = unrolling;
      const double cost = std::pow(2, unrolling);
      strategy->tell(point, {time, is_told ? cost : 1});
      total += cost;
    }
    return total;
  };
  CHECK(total_cost(true) < 0.8 * total_cost(false));
}

TEST_CASE("The default strategy says when more is unlikely to pay, and goes on when run again") {
  const auto space = cube(4, 8);
  const auto first = strategies().front().make({space, 1});
  auto visited = visit(*first, 60);
  CHECK_FALSE(first->has_converged());
  for (auto& point : visit(*first, 100)) visited.push_back(point);
  CHECK(first->has_converged());
  CHECK(best_time(visited) == 1);

  const auto second = strategies().front().make({space, 1});
  for (const auto& point : visited) second->tell(point, bowl(point));
  visit(*second, 50);
  CHECK_FALSE(second->has_converged());
}

TEST_CASE("A longer budget makes the default strategy more patient, up to a point") {
  const auto space = cube(4, 8);
  const auto trials_until_converged = [&](double budget_s) {
    const auto strategy =
        strategies().front().make({.space = space, .seed = 1, .budget_s = budget_s});
    int trials = 0;
    for (; trials < 1000 && !strategy->has_converged(); ++trials) visit(*strategy, 1);
    return trials;
  };
  const int patience = 100;  // the least, as this space has few parameters
  const int usual = trials_until_converged(60);
  CHECK(trials_until_converged(5) == usual);
  CHECK(trials_until_converged(119) == usual + patience);
  CHECK(trials_until_converged(HUGE_VAL) == usual + 3 * patience);
}
