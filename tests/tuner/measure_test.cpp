#include <map>
#include <utility>

#include "tests/support/catch.hpp"
#include "tests/support/memory_store.hpp"
#include "tests/support/simulated_runner.hpp"
#include "tuner/measure/race.hpp"
#include "tuner/measure/statistics.hpp"
#include "tuner/measure/sweep.hpp"

using namespace tuner;

namespace {

struct Fed {
  std::size_t runs = 0;
  std::vector<double> kept;
  bool cut_short = false;
};

// The last time repeats for ever.
Fed feed(const SamplingPlan& plan, const std::vector<double>& times) {
  StoppingRule rule(plan);
  std::size_t runs = 0;
  for (; !rule.done(); ++runs) {
    const double time = times[std::min(runs, times.size() - 1)];
    rule.add({time, time});
  }
  return {runs, times_ms(rule.settled_samples(), Clock::device), rule.cut_short()};
}

}  // namespace

TEST_CASE("Median and spread ignore an outlier") {
  CHECK(median({9, 1, 2, 3}) == 2.5);
  CHECK(relative_spread({9, 10, 11, 10, 500}) == Approx(0.05));
}

TEST_CASE("Runs go on until the times have settled, and the warm-up is dropped") {
  const auto fed = feed({}, {3, 2, 1.5, 1.2, 1});
  CHECK(fed.runs == 9);
  CHECK(fed.kept == std::vector<double>(5, 1.0));
  CHECK(feed({.warm_up_ms = 9.5}, {1}).runs == 14);
  CHECK(feed({.time_ms = 100}, {70}).runs == 2);
  CHECK(feed({.min_runs = 4, .time_ms = 100}, {70}).runs == 4);
}

TEST_CASE("A plainly slow candidate gets one run, but a cold start is forgiven") {
  const auto slow = feed({.cutoff_ms = 15}, {50});
  CHECK((slow.cut_short && slow.runs == 1));
  CHECK_FALSE(feed({.cutoff_ms = 0.15}, {0.3, 0.1}).cut_short);
}

TEST_CASE("Impossible events give way to the host's clock") {
  const auto clock = [](Sample odd) {
    return trusted_clock(std::vector<Sample>{{1, 1.1}, odd, odd});
  };
  CHECK(clock({0.0004, 0.02}) == Clock::device);
  CHECK(clock({0, 1}) == Clock::host);
  CHECK(clock({-3, 1}) == Clock::host);
  CHECK(clock({5, 1}) == Clock::host);
  CHECK(clock({0.1, 100}) == Clock::host);
}

TEST_CASE("To beat another takes a consistent lead that matters") {
  using Times = std::vector<double>;
  CHECK(beats(Times{1, 2, 3}, Times{1.1, 2.2, 3.3}));
  CHECK_FALSE(beats(Times{1, 1, 1.2}, Times{1.1, 1.1, 1.1}));
  CHECK(beats(Times{1, 1, 2.5}, Times{2, 2, 2}));
  CHECK_FALSE(beats(Times(20, 1), Times(20, 1.001)));
}

TEST_CASE("A sweep records a failing value and goes on") {
  tests::SimulatedRunner runner;
  runner.device = [](const tests::SimulatedRun& run) {
    const auto block = static_cast<double>(integer(run.request.configuration, "BLOCK"));
    if (block == 16) throw CandidateFailure(Status::crashed, "boom");
    return Sample{block, block};
  };
  tests::MemoryStore record;
  const auto refuse = [](const Configuration& set) {
    return integer(set, "BLOCK") == 24 ? std::optional(Trial{set, Status::build_failed})
                                       : std::nullopt;
  };
  const auto trials = sweep(runner, record, {}, parse_sweep_range("BLOCK=8:39:8"), refuse);
  REQUIRE(trials.size() == 4);
  CHECK(trials[1].status == Status::crashed);
  CHECK(trials[2].status == Status::build_failed);
  CHECK(median_ms(trials[3].measurements.at(0).samples) == 32);
  CHECK(record.searched.size() == 4);
  CHECK(record.launches.size() == 3);
  CHECK_THROWS_WITH(parse_sweep_range("BLOCK=8:4"), has("runs upward"));
  CHECK_THROWS_WITH(parse_sweep_range("BLOCK=8:32:0"), has("steps of 1 or more"));
  CHECK_THROWS_WITH(parse_sweep_range("BLOCK"), has("NAME=FROM:TO:STEP"));
}

TEST_CASE("Entrants that beat each other in a circle all stay in the race") {
  // In turn, each takes 1, 2 and 4 ms.
  struct Circle final : Runner {
    [[nodiscard]] double now() const override { return 0; }
    [[nodiscard]] int capacity() const override { return 1; }
    [[nodiscard]] bool has_room() const override { return true; }
    [[nodiscard]] bool has_built(const Request& /*request*/) const override { return true; }
    Ticket submit(Request request, std::function<void()> /*before_launch*/) override {
      const auto entrant = integer(request.configuration, "entrant");
      const double ms = 1 << (entrant + turns[entrant]++) % 3;
      done = {1,
              {.configuration = request.configuration, .measurements = {{.samples = {{ms, ms}}}}}};
      return 1;
    }
    std::optional<Completion> wait() override { return std::exchange(done, std::nullopt); }
    void cancel() override {}

    std::map<std::int64_t, int> turns;
    std::optional<Completion> done;
  } runner;
  std::vector<Request> requests;
  for (std::int64_t i = 0; i < 3; ++i) requests.push_back({.configuration = {{"entrant", i}}});
  const auto result = race(runner, requests, {.deadline_s = 1, .min_rounds = 3, .max_rounds = 4});
  for (const auto& entrant : result.entrants) CHECK(entrant.shapes.front().rounds.size() == 4);
}
