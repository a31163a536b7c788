// A workload's job from its baseline to its dispatch table, on a simulated device.
#include <cmath>

#include "kernels/clblast/calls/final.hpp"
#include "kernels/clblast/calls/tuning.hpp"
#include "tests/support/memory_store.hpp"
#include "tests/support/simulated_runner.hpp"
#include "tests/support/tuned.hpp"

using namespace tuner;
using namespace tuner::kernels::calls;

namespace {

Configuration axpy_set(int group_size) {
  return kernels::clblast::with_table(
      {}, "Xaxpy", parse_assignments(fmt::format("VW=1 WGS={} WPT=1", group_size)));
}

// Axpy at twelve sizes. Only the work-group's size matters: short vectors are fastest with 16, and
// long ones with 2048.
struct ManyShapes {
  static constexpr std::int64_t long_vector = 65536;
  static constexpr double budget_s = 120;

  ManyShapes() {
    for (int power = 10; power < 22; ++power)
      group.calls.push_back({tests::call(fmt::format("axpy n={}", 1 << power))});
    runner.device = [this](const tests::SimulatedRun& run) {
      const double ms = device(run.request.configuration, integer(run.shape, "n"));
      return Sample{ms, ms};
    };
  }

  static double usual_ms(const Configuration& set, std::int64_t n) {
    const double ideal = n < long_vector ? 16 : 2048;
    return 1 + std::abs(std::log2(static_cast<double>(integer(set, "Xaxpy.WGS")) / ideal));
  }

  GroupResult tune() {
    REQUIRE(time_own_path(context(), group, budget_s).empty());
    return tune_group(context(), group,
                      {.how = {&find_strategy("random"), 1, "wide"},
                       .base = group.own,
                       .most_sets = 4,
                       .deadline_s = budget_s});
  }

  JobContext context() { return {runner, store, observer}; }

  std::function<double(const Configuration&, std::int64_t)> device = usual_ms;
  tests::SimulatedRunner runner;
  tests::MemoryStore store;
  Observer observer;
  CallGroup group{.problem = {problem_name, Precision::f32, parse_assignments("family=axpy")},
                  .device = {.type = "GPU",
                             .local_memory = 65536,
                             .max_work_group_size = 4096,
                             .max_work_items = {4096, 4096, 4096}},
                  .own = axpy_set(128)};
};

const Configuration& set_of(const DispatchTable& table, const Assignment& call) {
  return call.set == own_path ? table.own : table.sets.at(static_cast<std::size_t>(call.set));
}

}  // namespace

TEST_CASE_METHOD(ManyShapes, "Every shape gets its fastest set, within the budget") {
  const auto table = tune().dispatch;
  REQUIRE(table.calls.size() == 12);
  for (const auto& call : table.calls) {
    INFO(to_text(call.shape));
    CHECK(usual_ms(set_of(table, call), integer(call.shape, "n")) == 1);
    CHECK(call.ms_under(call.set) == 1);
  }
  CHECK(runner.now() < 1.1 * budget_s);
}

TEST_CASE_METHOD(ManyShapes, "A shape at which the default is fastest keeps it") {
  device = [&](const Configuration& set, std::int64_t n) {
    return n == 4096 && set == group.own ? 0.5 : usual_ms(set, n);
  };
  for (const auto& call : tune().dispatch.calls)
    CHECK((call.set == own_path) == (integer(call.shape, "n") == 4096));
}

TEST_CASE_METHOD(ManyShapes, "A set that is wrong at a shape is never given to it") {
  const auto is_wrong = [](const Configuration& set, std::int64_t n) {
    return integer(set, "Xaxpy.WGS") == 2048 && n == 4 * long_vector;
  };
  device = [&](const Configuration& set, std::int64_t n) {
    if (is_wrong(set, n)) throw CandidateFailure(Status::wrong_result, "planted");
    return usual_ms(set, n);
  };
  const auto table = tune().dispatch;
  for (const auto& call : table.calls) {
    CHECK(call.set != own_path);
    CHECK_FALSE(is_wrong(set_of(table, call), integer(call.shape, "n")));
  }
}

TEST_CASE_METHOD(ManyShapes, "A device that speeds up during the final makes no set a winner") {
  device = [speed = 1.0, last = Configuration()](const Configuration& set, std::int64_t) mutable {
    if (std::exchange(last, set) != set) speed *= 1.1;
    return 100 / speed;
  };
  for (auto& call : group.calls) call.weight = 1;
  CHECK(hold_final(context(), group, {{axpy_set(64), group.all()}}, 1, budget_s).sets.empty());
}

TEST_CASE_METHOD(ManyShapes, "A set that fails in the final is dropped, and the others stay") {
  device = [](const Configuration& set, std::int64_t n) {
    if (set == axpy_set(16)) throw CandidateFailure(Status::crashed, "planted");
    return usual_ms(set, n);
  };
  for (auto& call : group.calls) call.weight = 1;
  const auto table = hold_final(
      context(), group, {{axpy_set(16), group.all()}, {axpy_set(2048), {10, 11}}}, 1, budget_s);
  CHECK(table.sets == std::vector{axpy_set(2048)});
  CHECK(table.single_serves.empty());
  CHECK(table.calls[9].set == own_path);
  CHECK(table.calls[11].set == 0);
  CHECK(table.calls[11].plain_ms == std::vector{1.0});
  CHECK(store.others.back().status == Status::crashed);
}
