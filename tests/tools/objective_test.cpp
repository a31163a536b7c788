// Objectives other than the time, and the cold cache.
#include "tuner/measure/objective.hpp"

#include "tests/support/own_kernel.hpp"
#include "tools/app/energy_front.hpp"
#include "tuner/measure/energy.hpp"
#include "tuner/measure/stopping_rule.hpp"

using namespace tests;
using namespace tuner;

namespace {

// WAY=0 is slow. With the macro BAD, which stands for a driver's fault, WAY=1 is wrong.
struct TwoWays : OwnKernel {
  TwoWays() {
    write_source(R"(for (volatile int n = 0; n < (WAY ? 0 : 2000); ++n) {}
      y[i] += x[i];
      #if defined(BAD) && WAY
      y[i] += 1;
      #endif)");
    parameters()[1]["Values"] = "[8]";
  }
};

}  // namespace

TEST_CASE("An objective has one spelling, and is a positive expression of metrics") {
  CHECK(objective_text(" Time ").empty());
  CHECK(objective_text("Energy * time") == "energy*time");
  CHECK_THROWS_WITH(objective_text("power"), has("registers"));
  CHECK_THROWS_WITH(objective_text("3"), has("names no metric"));
  CHECK_THROWS_WITH(objective_text("spill_bytes"), has("above 0"));
  CHECK_THROWS_WITH(objective_text("time + ('*/' == 'x')"), has("quote"));
}

TEST_CASE("The power is the counter's slope, whenever its steps were seen") {
  const std::vector<MeterReading> steps{{7.001, 500}, {7.099, 530}, {7.202, 560}, {7.3, 590}};
  CHECK(std::abs(power_of(steps) - 300) < 1);
}

TEST_CASE("The front has the sets that no other beats in both time and energy") {
  std::vector<Standing> standings;
  for (const auto& [ms, joules] : {std::pair(3.0, 1.0), {1.0, 2.0}, {2.0, 2.5}})
    standings.push_back({.time_ms = ms, .metrics = {{energy_metric, joules}}});
  standings.push_back({.time_ms = 0.5});
  std::vector<bool> is_on_front;
  for (const auto& point : app::energy_front(standings)) is_on_front.push_back(point.is_on_front);
  CHECK(is_on_front == std::vector{true, false, true});
}

TEST_CASE_METHOD(TwoWays, "A winner for an objective stays beside that for the time") {
  CHECK(json("tune").at("best").at("parameters").at("WAY") == 1);
  CHECK(json("tune --objective 1/time").at("best").at("parameters").at("WAY") == 0);
  CHECK(json("best").size() == 2);
  CHECK_THAT(run("export --format opencl --output -").out, has("#define WAY 1"));
  CHECK_THAT(run("export --format opencl --output - --objective 1/time").out, has("#define WAY 0"));
}

TEST_CASE_METHOD(TwoWays, "Energy is refused without a meter") {
  const auto outcome = run("tune --objective energy --device 0");
  CHECK(outcome.status != 0);
  CHECK_THAT(outcome.err, has("meter"));
}

TEST_CASE_METHOD(TwoWays, "CUDA's metrics are refused for an OpenCL kernel") {
  const auto outcome = run("tune --objective registers");
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, has("only a CUDA kernel reports registers"));
}

TEST_CASE("The flushes of a cold cache use up a timing's time, and are in no sample") {
  StoppingRule rule({.settled_runs = 20, .time_ms = 12});
  while (!rule.done()) rule.add({0.1, 0.1}, 5);
  CHECK(times_ms(rule.settled_samples(), Clock::host) == std::vector{0.1, 0.1, 0.1});
}

TEST_CASE_METHOD(TwoWays, "Cold times are exported only as such, and checks hold for both") {
  CHECK(json("tune --cold-cache").at("best").at("parameters").at("WAY") == 1);
  CHECK(run("export --format kernel-tuner --output -").status != 0);
  CHECK(run("export --format opencl --output - --cold-cache").status == 0);

  CHECK(json("tune").at("evaluated") > 0);
  const auto check = run_tuner("verify --set WAY=1 --kernel", {path, "--db", database},
                               {"POCL_EXTRA_BUILD_FLAGS=-DBAD"});
  CHECK_THAT(check.out, has("wrong result"));
  CHECK(run("export --format opencl --output - --cold-cache").status != 0);
}
