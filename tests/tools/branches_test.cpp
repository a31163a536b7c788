#include "tools/app/dispatch/branches.hpp"

#include <cmath>

#include "tests/support/catch.hpp"

using namespace tuner::app;

namespace {

constexpr int defaults = -1;

tuner_call product(std::size_t m, std::size_t n, std::size_t k) {
  return tuner_describe("gemm", 102, 111, 111, m, n, k);
}

struct Cubes {
  // The first set halves the time of small cubes, the second that of large ones, and each doubles
  // the others'.
  Cubes() {
    for (const std::size_t side : {32U, 64U, 128U, 512U, 1024U, 2048U})
      examples.push_back({product(side, side, side), {side < 256 ? 0.5 : 2, side < 256 ? 2 : 0.5}});
  }

  [[nodiscard]] int set_for(const tuner_call& call) const {
    const auto branches = fit_branches(examples, options);
    const auto* branch = branch_for(branches, call);
    return branch == nullptr ? defaults : static_cast<int>(branch->set);
  }

  [[nodiscard]] int set_for(std::size_t side) const { return set_for(product(side, side, side)); }

  std::vector<Example> examples;
  BranchOptions options{{TUNER_VOLUME, TUNER_NARROW}, {{}, {}}};
};

}  // namespace

TEST_CASE_METHOD(Cubes, "A call gets the set of the examples around it") {
  CHECK(set_for(100) == 0);
  CHECK(set_for(700) == 1);
  CHECK(set_for(9000) == 1);
}

TEST_CASE_METHOD(Cubes, "Where the examples leave a doubt, a call keeps the defaults") {
  CHECK(set_for(220) == defaults);
  CHECK(set_for(300) == defaults);
  CHECK(set_for(8) == defaults);
  CHECK(set_for(product(4, 8000, 8000)) == defaults);
}

TEST_CASE("A loser that is only just outside a branch bounds it where they differ most") {
  const auto example = [](std::size_t m, std::size_t n, std::size_t k, double ratio) {
    return Example{product(m, n, k), {ratio}};
  };
  const auto branches =
      fit_branches({example(1000, 1000, 1000, 0.8), example(1000, 2000, 4000, 0.7),
                    example(3000, 3000, 3000, 0.6), example(1000, 900, 1000, 1.1),
                    example(300, 900, 3500, 1.3), example(40, 40, 40, 3)},
                   {{TUNER_M, TUNER_N, TUNER_K}, {{}}});
  CHECK(branch_for(branches, product(1200, 1100, 3500)) != nullptr);
  CHECK(branch_for(branches, product(300, 1100, 3500)) == nullptr);
}

TEST_CASE("A set that loses at a vector's grain gets no nearby length of that grain") {
  const auto vector = [](std::size_t n) { return tuner_describe("axpy", 0, 0, 0, 0, n, 0); };
  const auto branches = fit_branches({{vector(4096), {0.7}},
                                      {vector(20'000), {0.7}},
                                      {vector(100'003), {0.7}},
                                      {vector(250'008), {2}}},
                                     {{TUNER_VOLUME, TUNER_N, TUNER_GRAIN_N}, {{}}});
  CHECK(branch_for(branches, vector(16'384 + 64)) != nullptr);
  CHECK(branch_for(branches, vector(90'008)) == nullptr);
}

TEST_CASE_METHOD(Cubes, "Without caution, a small loss does not split a branch") {
  examples.push_back({product(700, 700, 700), {2, 1.02}});
  CHECK(set_for(700) == defaults);
  options.is_cautious = false;
  CHECK(set_for(700) == 1);
}

TEST_CASE_METHOD(Cubes, "Without caution, a missed gain at a shape that was held out is learnt") {
  examples.push_back({product(4, 8000, 8000), {2, 0.5}, true});
  CHECK(set_for(product(4, 8000, 8000)) == defaults);
  options.is_cautious = false;
  CHECK(set_for(product(4, 8000, 8000)) == 1);
}

TEST_CASE_METHOD(Cubes, "A set that loses nowhere takes the calls in between") {
  options.sets.emplace_back();
  for (auto& example : examples) example.ratios.push_back(0.8);
  CHECK(set_for(100) == 0);
  CHECK(set_for(220) == 2);
}

TEST_CASE_METHOD(Cubes, "A set that never loses serves all sizes, however much its gain varies") {
  for (auto& example : examples) example.ratios = {HUGE_VAL, example.ratios[1] < 1 ? 0.2 : 1};
  CHECK(set_for(450) == 1);
  CHECK(set_for(20'000) == 1);
}

TEST_CASE_METHOD(Cubes, "A loss at a shape that was held out takes the set from calls like it") {
  examples.push_back({product(4096, 4096, 4096), {2, 1.5}, true});
  CHECK(set_for(700) == 1);
  CHECK(set_for(3000) == defaults);
  examples.push_back({product(100, 100, 100), {1.5, 2}, true});
  CHECK(set_for(100) == defaults);
  CHECK(set_for(50) == 0);
}

TEST_CASE_METHOD(Cubes, "A set gets no call that its tiles would pad beyond its gain") {
  options.sets[1] = {.tile = {256, 256, 1}};
  CHECK(set_for(product(1000, 1000, 1000)) == 1);
  CHECK(set_for(product(40, 8000, 8000)) == defaults);
}

TEST_CASE_METHOD(Cubes, "A gain within the noise, or a set without a time, makes no branch") {
  for (auto& example : examples) example.ratios = {0.99, HUGE_VAL};
  CHECK(fit_branches(examples, options).empty());
}
