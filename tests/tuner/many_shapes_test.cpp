// Jobs over many shapes, from the baseline to the dispatch table, on a simulated device.
#include <cmath>

#include "tests/support/catch.hpp"
#include "tests/support/memory_store.hpp"
#include "tests/support/simulated_runner.hpp"
#include "tests/support/whole_job.hpp"
#include "tuner/core/error.hpp"
#include "tuner/job/finalists.hpp"
#include "tuner/space/constrained_space.hpp"

using namespace tuner;

namespace {

Configuration group_of(std::int64_t size) { return {{"WGS", size}}; }

// Vectors of twelve lengths. Short ones are fastest in work-groups of 16, and long ones in 2048.
struct ManyShapes {
  static constexpr std::int64_t long_vector = 65536;

  static SpaceDescription description() {
    SpaceDescription sizes{.parameters = {"WGS"}, .variants = {{}}};
    for (int size = 1; size <= 4096; size *= 2) sizes.variants[0].values["WGS"].emplace_back(size);
    return sizes;
  }

  ManyShapes() {
    job.domain.shapes.clear();
    for (int power = 10; power < 22; ++power) job.domain.shapes.push_back({{{"n", 1 << power}}});
    runner.device = [this](const tests::SimulatedRun& run) {
      const double ms = device(run.request.configuration, integer(run.shape, "n"));
      return Sample{ms, ms};
    };
  }

  static double usual_ms(const Configuration& set, std::int64_t n) {
    const double ideal = n < long_vector ? 16 : 2048;
    return 1 + std::abs(std::log2(static_cast<double>(integer(set, "WGS")) / ideal));
  }

  TuningResult tune() {
    if (job.parts.empty()) job.parts = {whole_part(job, space, tests::strategy("random"))};
    return tests::tune(context(), job);
  }

  DispatchTable final_of(std::vector<Configuration> entrants) {
    entrants.push_back(job.baseline);
    return hold_final(context(), job, entrants, {120, 4}).table.value();
  }

  JobContext context() { return {runner, store, observer}; }

  std::function<double(const Configuration&, std::int64_t)> device = usual_ms;
  ConstrainedSpace space{description(), {}};
  tests::SimulatedRunner runner;
  tests::MemoryStore store;
  Observer observer;
  Job job{.baseline = group_of(128), .most_sets = 4, .budget_s = 120};
};

}  // namespace

TEST_CASE_METHOD(ManyShapes, "Every shape gets its fastest set, within the budget") {
  const auto table = tune().table.value();
  REQUIRE(table.calls.size() == 12);
  for (const auto& call : table.calls) {
    INFO(to_text(call.shape));
    CHECK(usual_ms(table.set_at(call.set), integer(call.shape, "n")) == 1);
    CHECK(call.ms_under(call.set) == 1);
  }
  CHECK(runner.now() < 120);
  CHECK(store.launches.size() <= 13);  // each candidate was built once, for all shapes
}

TEST_CASE_METHOD(ManyShapes, "Two allowed sets enter a final that has no time to spare") {
  device = [](const Configuration& set, std::int64_t) {
    return 1 + 0.01 * std::log2(static_cast<double>(integer(set, "WGS")));
  };
  auto large = description();
  large.variants[0].values["WGS"] = {512, 1024, 2048};
  job.most_sets = 1;
  job.parts = {whole_part(job, space, tests::strategy("random"))};
  job.parts[0].restriction = {[](const Configuration& set) { return integer(set, "WGS") >= 512; },
                              std::make_shared<ConstrainedSpace>(large, Configuration())};
  const auto baseline = run_all(runner, {job.request(job.baseline, job.domain.all())}).front();
  Search search(context(), job, baseline);
  search.run({[] { return 120.0; }});
  const Pace pace(job, baseline, search, 1);
  CHECK(Finalists(job, search.leaderboard(), pace, {}).take(runner, 0) ==
        std::vector{group_of(1), group_of(512), group_of(1024)});
}

TEST_CASE_METHOD(ManyShapes, "A shape at which the default is fastest keeps it") {
  device = [&](const Configuration& set, std::int64_t n) {
    return n == 4096 && set == job.baseline ? 0.5 : usual_ms(set, n);
  };
  const auto table = tune().table.value();
  for (const auto& call : table.calls)
    CHECK((call.set == default_set) == (integer(call.shape, "n") == 4096));
}

TEST_CASE_METHOD(ManyShapes, "Short calls that are merely faster in another process win nothing") {
  const double ms = GENERATE(0.025, 0.5);
  runner.device = [&](const tests::SimulatedRun& run) {
    return Sample{.host_ms = run.request.configuration == job.baseline ? ms : 0.93 * ms};
  };
  CHECK(tune().best.is_baseline == (ms < 0.1));
}

TEST_CASE_METHOD(ManyShapes, "The single winner is the best of those that lose nowhere") {
  job.must_not_lose = job.domain.all();
  device = [](const Configuration& set, std::int64_t n) {
    if (set == group_of(32)) return n == 8192 ? 3.0 : 0.1;
    return set == group_of(64) ? 1.0 : 2.0;
  };
  const auto result = tune();
  CHECK(result.best.configuration == group_of(64));
  CHECK(result.table.value().speedups(0).value().worst == 2);
  CHECK(result.table.value().speedups().value().mean > 10);
}

TEST_CASE_METHOD(ManyShapes,
                 "A shape that is held out is timed only by the baseline and the final") {
  job.domain.shapes.back().is_held_out = true;
  CHECK(tune().table.value().calls.back().set != default_set);
  for (const auto& trial : store.searched)
    CHECK(std::ranges::count(trial.measurements, job.domain.shapes.back().shape,
                             &Measurement::shape) == 0);
}

TEST_CASE_METHOD(ManyShapes, "A set that is wrong at one shape is given to none") {
  device = [&](const Configuration& set, std::int64_t n) {
    if (set == group_of(2048) && n == 4 * long_vector)
      throw CandidateFailure(Status::wrong_result, "planted");
    return usual_ms(set, n);
  };
  const auto table = tune().table.value();
  CHECK(std::ranges::count(table.sets, group_of(2048)) == 0);
  for (const auto& call : table.calls) CHECK(call.set != default_set);
}

TEST_CASE_METHOD(ManyShapes, "A set that fails its verification gives way to the next") {
  job.checks = [](const Claim&) { return std::vector<Check>{{.shapes = {{{"n", 7}}}}}; };
  device = [&](const Configuration& set, std::int64_t n) {
    if (set == group_of(16) && n == 7) throw CandidateFailure(Status::wrong_result, "planted");
    return usual_ms(set, n);
  };
  const auto table = tune().table.value();
  CHECK(std::ranges::count(table.sets, group_of(16)) == 0);
  CHECK(table.calls.front().ms_under(table.calls.front().set) == 2);
}

TEST_CASE_METHOD(ManyShapes,
                 "If the time runs out, a table does without any set but the baseline") {
  job.verifies_leaders = true;
  job.checks = [](const Claim&) { return std::vector<Check>{{.shapes = {{{"n", 1}}}}}; };
  const auto unchecked = GENERATE(group_of(16), group_of(128));
  device = [&](const Configuration& set, std::int64_t n) {
    if (n == 1 && set == unchecked) throw BudgetError("the time is up");
    return set == group_of(2048) && n < long_vector ? 4.5 : usual_ms(set, n);
  };
  if (unchecked == job.baseline) {
    CHECK_THROWS_AS(final_of({group_of(16), group_of(2048)}), BudgetError);
    return;
  }
  const auto table = final_of({group_of(16), group_of(2048)});
  for (const auto& call : table.calls)
    CHECK(table.set_at(call.set) == group_of(integer(call.shape, "n") < long_vector ? 128 : 2048));
}

TEST_CASE_METHOD(ManyShapes, "A set does not lose by its timing at a shape where its like do not") {
  const auto set = [](std::int64_t a, std::int64_t b) {
    return Configuration{{"a.WGS", a}, {"b.WGS", b}};
  };
  job.baseline = set(1, 1);
  job.must_not_lose = job.domain.all();
  job.parts = {{.prefix = "a.", .shapes = {0, 1, 2}}, {.prefix = "b.", .shapes = {3, 4, 5}}};
  device = [&](const Configuration& timed, std::int64_t n) {
    if (timed == set(2, 2) && n == 1024) return 2.0;  // in an unlucky process
    return n > 32768 ? 1.0
                     : 1.0 / static_cast<double>(integer(timed, n < 8192 ? "a.WGS" : "b.WGS"));
  };
  const auto outcome = hold_final(context(), job, {set(2, 1), set(2, 2), job.baseline}, {120, 4});
  CHECK(outcome.winner.value().configuration == set(2, 2));
}

TEST_CASE_METHOD(ManyShapes, "The parts of a job are searched apart and win together") {
  job.baseline = {{"First.WGS", 128}, {"Second.WGS", 128}};
  job.most_sets = 1;
  for (const char* prefix : {"First.", "Second."})
    job.parts.emplace_back(whole_part(job, space, tests::strategy("random"))).prefix = prefix;
  device = [](const Configuration& set, std::int64_t) {
    return usual_ms(group_of(integer(set, "First.WGS")), 1) +
           usual_ms(group_of(integer(set, "Second.WGS")), long_vector);
  };
  CHECK(tune().best.configuration == Configuration{{"First.WGS", 16}, {"Second.WGS", 2048}});
}

TEST_CASE_METHOD(ManyShapes, "Two parts win together, though the third's best loses somewhere") {
  job.baseline = {{"A.WGS", 128}, {"B.WGS", 128}, {"C.WGS", 128}};
  job.most_sets = 1;
  job.must_not_lose = job.domain.all();
  job.domain.shapes.back().is_held_out = true;
  for (const char* prefix : {"A.", "B.", "C."})
    job.parts.emplace_back(whole_part(job, space, tests::strategy("random"))).prefix = prefix;
  device = [](const Configuration& set, std::int64_t n) {
    const auto ms = [&](const char* name) { return usual_ms(group_of(integer(set, name)), 1); };
    const bool loses = n == 1 << 21 && integer(set, "C.WGS") != 128;
    return ms("A.WGS") + ms("B.WGS") + ms("C.WGS") + (loses ? 30 : 0);
  };
  CHECK(tune().best.configuration == Configuration{{"A.WGS", 16}, {"B.WGS", 16}, {"C.WGS", 128}});
}

TEST_CASE_METHOD(ManyShapes, "A microsecond more at a brief call keeps no part out of the winner") {
  job.baseline = {{"A.WGS", 128}, {"B.WGS", 128}};
  job.most_sets = 1;
  job.must_not_lose = job.domain.all();
  for (const char* prefix : {"A.", "B."})
    job.parts.emplace_back(whole_part(job, space, tests::strategy("random"))).prefix = prefix;
  device = [](const Configuration& set, std::int64_t n) {
    const int better =
        (integer(set, "A.WGS") == 16 ? 1 : 0) + (integer(set, "B.WGS") == 16 ? 1 : 0);
    return n == 1024 ? (better > 0 ? 0.0112 : 0.01) : 1 - 0.1 * better;
  };
  CHECK(tune().best.configuration == Configuration{{"A.WGS", 16}, {"B.WGS", 16}});
}

TEST_CASE_METHOD(ManyShapes, "An objective takes the place of the time") {
  job.problem.arguments[objective_argument] = "1 / time";
  job.domain.shapes.resize(1);
  device = [](const Configuration& set, std::int64_t n) { return 1 + usual_ms(set, n) / 100; };
  CHECK(tune().best.configuration == group_of(4096));
}

TEST_CASE_METHOD(ManyShapes,
                 "A set that is slow at the first shape can still be an objective's best") {
  job.problem.arguments[objective_argument] = "1 / time";
  job.most_sets = 1;
  job.parts = {whole_part(job, space, tests::strategy("exhaustive"))};
  device = [&](const Configuration& set, std::int64_t n) {
    if (set == group_of(4096)) return n == 1024 ? 5.0 : 50.0;
    return set == job.baseline ? 1.0 : 1.2;
  };
  CHECK(tune().best.configuration == group_of(4096));
  CHECK(std::ranges::count(store.searched, Status::cut_short, &Trial::status) == 0);
}

TEST_CASE_METHOD(ManyShapes, "A device that speeds up during the final makes no set a winner") {
  device = [speed = 1.0, last = Configuration()](const Configuration& set, std::int64_t) mutable {
    if (std::exchange(last, set) != set) speed *= 1.1;
    return 100 / speed;
  };
  CHECK(final_of({group_of(64)}).sets.empty());
}

TEST_CASE_METHOD(ManyShapes, "A set that fails in the final is dropped, and the others stay") {
  device = [](const Configuration& set, std::int64_t n) {
    if (set == group_of(16)) throw CandidateFailure(Status::crashed, "planted");
    return usual_ms(set, n);
  };
  const auto table = final_of({group_of(16), group_of(2048)});
  CHECK(table.sets == std::vector{group_of(2048)});
  CHECK(table.calls.front().set == default_set);
  CHECK(table.calls.back().set == 0);
  CHECK(store.others.front().status == Status::crashed);
}
