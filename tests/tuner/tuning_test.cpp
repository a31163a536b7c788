// Whole jobs on simulated devices, whose true speeds the tests know.
#include "tuner/job/tuning.hpp"

#include <cmath>
#include <regex>
#include <set>

#include "tests/support/catch.hpp"
#include "tests/support/memory_store.hpp"
#include "tests/support/simulated_runner.hpp"
#include "tests/support/whole_job.hpp"
#include "tuner/core/error.hpp"
#include "tuner/space/constrained_space.hpp"

using namespace tuner;
using tests::SimulatedRun;

namespace {

std::int64_t id_of(const SimulatedRun& run) { return integer(run.request.configuration, "ID"); }

Sample took(double ms) { return {ms, ms + 0.02}; }

[[noreturn]] void go_wrong() { throw CandidateFailure(Status::wrong_result, "C[0, 0] is nan"); }

// Candidates 1 to 60 are tried in order; the baseline is 0.
struct Bench {
  static SpaceDescription description() {
    SpaceDescription ids{.parameters = {"ID"}, .variants = {{}}};
    for (int id = 1; id <= 60; ++id) ids.variants[0].values["ID"].emplace_back(id);
    return ids;
  }

  Job job_over(const Space& searched, const std::string& strategy) {
    auto whole = job;
    whole.checks = [this](const Claim&) { return checks; };
    auto& part = whole.parts.emplace_back(whole_part(job, searched, tests::strategy(strategy)));
    part.exclusion = exclusion;
    part.restriction = restriction;
    part.verification = {.turns = verification_runs};
    return whole;
  }

  TuningResult run() {
    return tests::tune({runner, record, observer}, job_over(space, "exhaustive"));
  }

  // To the baseline and the multiples of `step`.
  void restrict_to_multiples_of(int step) {
    auto part = description();
    part.variants[0].constraints = {fmt::format("ID % {} == 0", step)};
    const auto within = std::make_shared<ConstrainedSpace>(part, NamedValues());
    restriction = {[=](const Configuration& set) { return integer(set, "ID") % step == 0; },
                   within};
  }

  std::int64_t winner() { return integer(run().best.configuration, "ID"); }

  ConstrainedSpace space{description(), {}};
  tests::SimulatedRunner runner;
  tests::MemoryStore record;
  Observer observer;
  std::vector<Check> checks{{.shapes = {{{"oblong", true}}, {}}}};
  Exclusion exclusion = Part().exclusion;
  std::optional<Restriction> restriction;
  Job job{.baseline = {{"ID", 0}}, .budget_s = 60};
};

// Candidate 40 is the fastest, at 1 ms; each step away costs 2%.
double true_ms(const SimulatedRun& run) {
  return id_of(run) == 0 ? 3 : 1 + 0.02 * static_cast<double>(std::abs(id_of(run) - 40));
}

}  // namespace

TEST_CASE_METHOD(Bench, "The fastest wins, and more evaluations than the space has end with it") {
  runner.device = [](const SimulatedRun& run) { return took(true_ms(run)); };
  job.evaluations = 1000;
  const auto result = run();
  CHECK(integer(result.best.configuration, "ID") == 40);
  CHECK(result.baseline.value().time_ms == 3);
  CHECK(result.stop_reason == StopReason::exhausted);
  CHECK(result.tally.evaluated == 60);
  CHECK(result.ties.empty());
  CHECK(record.launches.size() == 60);
}

TEST_CASE_METHOD(Bench, "The budget includes the final checks, and the next run goes on") {
  runner.device = [](const SimulatedRun& run) { return took(10 * true_ms(run)); };
  job.budget_s = 8;
  const auto first = run();
  CHECK(first.stop_reason == StopReason::budget);
  CHECK(runner.now() <= 8);
  CHECK(runner.now() > 6);

  job.budget_s = 100;
  const auto second = run();
  CHECK(second.tally.reused == first.tally.evaluated);
  CHECK(second.tally.evaluated == 60 - first.tally.evaluated);
}

TEST_CASE_METHOD(Bench, "Stored failures are tried again only on request") {
  bool is_broken = true;
  runner.device = [&](const SimulatedRun& run) {
    if (id_of(run) == 40 && is_broken) throw CandidateFailure(Status::crashed, "boom");
    return took(true_ms(run));
  };
  CHECK(run().tally.failed() == 1);
  is_broken = false;
  CHECK(run().tally.evaluated == 0);
  job.retry_failed = true;
  const auto result = run();
  CHECK(result.tally.evaluated == 1);
  CHECK(integer(result.best.configuration, "ID") == 40);
}

TEST_CASE_METHOD(Bench, "Candidates that are right only at the tuned shape never win") {
  const auto last_wrong = GENERATE(41, 55);  // one final is enough, or it takes several
  runner.device = [&](const SimulatedRun& run) {
    if (id_of(run) >= 40 && id_of(run) <= last_wrong && !run.shape.empty()) go_wrong();
    return took(id_of(run) >= 40 && id_of(run) <= last_wrong ? 0.9 : true_ms(run));
  };
  const auto result = run();
  CHECK(integer(result.best.configuration, "ID") == 39);
  CHECK(std::ssize(result.rejected) == last_wrong - 39);
}

TEST_CASE_METHOD(Bench, "A sibling routine counts only if the current set gets it right") {
  const bool current_is_right = GENERATE(true, false);
  checks.push_back({.shapes = {{{"batch", 2}}}, .is_sibling = true});
  runner.device = [&](const SimulatedRun& run) {
    const bool breaks = id_of(run) == 40 || (id_of(run) == 0 && !current_is_right);
    if (breaks && run.shape.contains("batch")) go_wrong();
    return took(true_ms(run));
  };
  CHECK((winner() == 40) != current_is_right);
}

TEST_CASE_METHOD(Bench, "A barred set neither enters the final nor cuts the others short") {
  exclusion = [](const Configuration& set) { return integer(set, "ID") <= 20 ? "a fault" : ""; };
  job.extra_finalists = {{{"ID", 7}}};  // as an earlier winner is
  runner.device = [](const SimulatedRun& run) {
    return took(id_of(run) > 0 && id_of(run) <= 20 ? 0.1 : true_ms(run));
  };
  const auto result = run();
  CHECK(integer(result.best.configuration, "ID") == 40);
  CHECK(result.rejected.empty());
  CHECK(result.tally.statuses.at(Status::ok) > 40);
}

TEST_CASE_METHOD(Bench, "Wrong current parameters are reported, and a slower right set wins") {
  const bool only_when_awkward = GENERATE(false, true);
  runner.device = [&](const SimulatedRun& run) {
    if (id_of(run) == 0 && (!only_when_awkward || !run.shape.empty())) go_wrong();
    return took(id_of(run) == 0 ? 0.9 : true_ms(run));
  };
  const auto result = run();
  CHECK(result.baseline_failure.value().status == Status::wrong_result);
  CHECK_FALSE(result.baseline);
  CHECK(integer(result.best.configuration, "ID") == 40);
}

TEST_CASE_METHOD(Bench, "The current set stays if nothing beats it") {
  const double baseline_ms = GENERATE(0.5, 1.002);
  runner.device = [&](const SimulatedRun& run) {
    return took(id_of(run) == 0 ? baseline_ms : true_ms(run));
  };
  const auto result = run();
  CHECK(result.best.is_baseline);
  CHECK(result.ties.empty() == (baseline_ms < 1));
}

TEST_CASE_METHOD(Bench, "Near ties are called ties") {
  Random noise(1);
  runner.device = [&](const SimulatedRun& run) {
    const bool is_leader = id_of(run) == 10 || id_of(run) == 20;
    return took((is_leader ? 1 : 1.3) * (1 + 0.02 * noise.uniform()));
  };
  const auto result = run();
  REQUIRE(result.ties.size() == 1);
  CHECK(integer(result.best.configuration, "ID") + integer(result.ties[0].configuration, "ID") ==
        30);
}

TEST_CASE_METHOD(Bench, "The truly fastest wins when the clock slows by 30% in mid-run") {
  const double slows_at_s = GENERATE(3.0, 6.5, 7.5, 8.2, 8.5, 8.8, 9.1, 11.0);
  runner.device = [&](const SimulatedRun& run) {
    return took(true_ms(run) * (run.now_s > slows_at_s ? 1.3 : 1));
  };
  CHECK(winner() == 40);
}

TEST_CASE_METHOD(Bench, "The truly fastest wins when the device slows down during every compile") {
  runner.device = [](const SimulatedRun& run) {
    return took(true_ms(run) * (run.busy_ms < 5 ? 1.3 : 1));
  };
  const auto result = run();
  CHECK(integer(result.best.configuration, "ID") == 40);
  CHECK(result.best.time_ms == 1);
}

TEST_CASE_METHOD(Bench, "A very short kernel is ranked by its events") {
  runner.device = [](const SimulatedRun& run) { return took(0.0004 * true_ms(run)); };
  const auto result = run();
  CHECK(integer(result.best.configuration, "ID") == 40);
  CHECK(result.best.clock == Clock::device);
}

TEST_CASE_METHOD(Bench, "Events of zero, or that run backward or too long, are not ranked") {
  const double event_ms = GENERATE(0.0, -1.0, 50.0);
  runner.device = [&](const SimulatedRun& run) { return Sample{event_ms, true_ms(run)}; };
  const auto result = run();
  CHECK(integer(result.best.configuration, "ID") == 40);
  CHECK(result.best.clock == Clock::host);
  CHECK(result.best.time_ms == 1);
}

TEST_CASE_METHOD(Bench, "One candidate with an event of zero does not win by it") {
  runner.device = [](const SimulatedRun& run) {
    return id_of(run) == 3 ? Sample{0, 2} : took(true_ms(run));
  };
  CHECK(winner() == 40);
}

TEST_CASE_METHOD(Bench, "A slow device is told the budget that it needs") {
  runner.device = [](const SimulatedRun&) { return took(1400); };
  job.budget_s = 10;
  std::string message;
  try {
    run();
  } catch (const JobError& error) {
    message = error.what();
  }
  std::smatch needed;
  REQUIRE(std::regex_search(message, needed, std::regex("give --budget ([0-9]+)s")));
  CHECK(record.finals.empty());

  runner.restart_clock();
  job.budget_s = std::stod(needed[1]);
  CHECK(run().tally.evaluated > 0);
}

TEST_CASE_METHOD(Bench, "If everything fails, the error gives the causes") {
  runner.device = [](const SimulatedRun&) -> Sample {
    throw CandidateFailure(Status::build_failed, "no compiler");
  };
  CHECK_THROWS_WITH(run(),
                    has("no configuration works") && has("build failed, such as: no compiler"));
}

TEST_CASE_METHOD(Bench, "A search stops early only if it may") {
  SpaceDescription many = description();
  for (int id = 61; id <= 400; ++id) many.variants[0].values["ID"].emplace_back(id);
  const ConstrainedSpace large(many, {});
  runner.device = [](const SimulatedRun& run) { return took(true_ms(run)); };
  job.budget_s = 1000;
  job.may_stop_early = GENERATE(true, false);
  const auto result =
      tests::tune({runner, record, observer}, job_over(large, strategies().front().name));
  CHECK(result.stop_reason == (job.may_stop_early ? StopReason::converged : StopReason::exhausted));
  CHECK(integer(result.best.configuration, "ID") == 40);
}

TEST_CASE_METHOD(Bench, "A compile that timed out gets another chance under a much larger budget") {
  runner.device = [](const SimulatedRun& run) { return took(true_ms(run)); };
  record.searched.push_back({{{"ID", 40}}, Status::timed_out, "compiling took more than 5 s", 5});
  job.budget_s = GENERATE(60, 3600);
  CHECK((winner() == 40) == (job.budget_s > 60));
}

TEST_CASE_METHOD(Bench, "A set that loses where it must not does not win") {
  job.domain.shapes.push_back({{{"large", true}}, 0});
  job.must_not_lose = {1};
  runner.device = [](const SimulatedRun& run) {
    if (!run.shape.contains("large")) return took(true_ms(run));
    return took(id_of(run) > 35 ? 20 : 10);
  };
  CHECK(winner() == 35);
}

TEST_CASE_METHOD(Bench, "Under a restriction, the best allowed set is found and verified too") {
  restrict_to_multiples_of(25);
  job.evaluations = 48;  // in order, these would never get to 50
  std::set<std::int64_t> verified;
  runner.device = [&](const SimulatedRun& run) {
    if (run.shape.contains("oblong")) verified.insert(id_of(run));
    return took(true_ms(run));
  };
  const auto result = run();
  CHECK(integer(result.best.configuration, "ID") == 40);
  CHECK(integer(result.restricted.value().configuration, "ID") == 50);
  CHECK(verified == std::set<std::int64_t>{40, 50});
  CHECK(result.tally.evaluated == 48);
  CHECK(std::set(record.launches.begin(), record.launches.end()).size() == 48);
}

TEST_CASE_METHOD(Bench, "An allowed set that fails its checks gives way to the next") {
  restrict_to_multiples_of(25);
  runner.device = [&](const SimulatedRun& run) {
    if (id_of(run) == 50 && run.shape.contains("oblong")) go_wrong();
    return took(true_ms(run));
  };
  CHECK(integer(run().restricted.value().configuration, "ID") == 25);
}

TEST_CASE_METHOD(Bench, "A winner that has passed stands if the time runs out for the others") {
  restrict_to_multiples_of(25);
  runner.device = [&](const SimulatedRun& run) {
    if (id_of(run) != 40 && run.shape.contains("oblong")) throw BudgetError("the time is up");
    return took(true_ms(run));
  };
  const auto result = run();
  CHECK(integer(result.best.configuration, "ID") == 40);
  CHECK(result.baseline.value().time_ms == 3);
  CHECK(result.restricted.value().is_baseline);
}

TEST_CASE_METHOD(Bench, "Nothing wins if the time runs out between two checks of the winner") {
  checks.push_back({.shapes = {{{"batch", 2}}}});
  runner.device = [&](const SimulatedRun& run) {
    if (run.shape.contains("batch")) throw BudgetError("the time is up");
    return took(true_ms(run));
  };
  CHECK_THROWS_AS(run(), BudgetError);
}

TEST_CASE_METHOD(Bench, "The budget holds with a second winner") {
  restrict_to_multiples_of(7);
  runner.device = [](const SimulatedRun& run) { return took(10 * true_ms(run)); };
  job.budget_s = GENERATE(8, 11, 15);
  CHECK(run().restricted.has_value());
  CHECK(runner.now() <= *job.budget_s);
}

TEST_CASE_METHOD(Bench,
                 "If compiles time out, the result says so, and a budget that it names helps") {
  runner.device = [](const SimulatedRun& run) {
    if (run.request.limits.build_s < 12 && id_of(run) != 0)
      throw CandidateFailure(Status::timed_out, "compiling took more than 5.0 s");
    return took(true_ms(run));
  };
  runner.build_s = 0.01;
  for (int id = 1; id <= 60; ++id)
    record.searched.push_back({{{"ID", id}}, Status::timed_out, "compiling took too long", 5});
  const auto first = run();
  std::smatch needed;
  REQUIRE(std::regex_search(first.shortfall, needed, std::regex("--budget ([0-9]+)s")));
  CHECK_THAT(first.shortfall, has("60 of 60") && has("compiling took too long"));

  job.budget_s = std::stod(needed[1]);
  const auto second = run();
  CHECK(integer(second.best.configuration, "ID") == 40);
  CHECK(second.shortfall.empty());
}

TEST_CASE_METHOD(Bench, "A search falls short if no candidate got a verdict") {
  const auto status = GENERATE(Status::build_failed, Status::crashed, Status::wrong_result);
  runner.device = [&](const SimulatedRun& run) {
    if (id_of(run) != 0) throw CandidateFailure(status, "the cause");
    return took(1);
  };
  const auto result = run();
  CHECK(result.best.is_baseline);
  CHECK(result.shortfall.empty() == (status == Status::wrong_result));
  CHECK_THAT(result.tally.failures(), has("60 of 60") && has("the cause"));
}

TEST_CASE_METHOD(Bench, "A search that had no time for a candidate names the budget") {
  runner.device = [](const SimulatedRun& run) { return took(true_ms(run)); };
  Tuning tuning({runner, record, observer}, job_over(space, "exhaustive"), 60);
  runner.pass(59);
  tuning.search(60);
  CHECK_THAT(tuning.conclude(60).shortfall, has("no time to try a candidate; give --budget"));
}

TEST_CASE_METHOD(Bench, "A leader that fails its verification no longer draws the search") {
  SpaceDescription many = description();
  for (int id = 61; id <= 2000; ++id) many.variants[0].values["ID"].emplace_back(id);
  const ConstrainedSpace large(many, {});
  job.verifies_leaders = true;
  runner.device = [](const SimulatedRun& run) {
    const auto id = static_cast<double>(id_of(run));
    if (id > 1900 && run.shape.contains("oblong")) go_wrong();
    return took(id == 0 ? 3 : 2 - id / 2000);
  };
  const auto result =
      tests::tune({runner, record, observer}, job_over(large, strategies().front().name));
  CHECK(integer(result.best.configuration, "ID") <= 1900);
  CHECK(integer(result.best.configuration, "ID") > 1500);
}
