// The choice of Gemm's two kernels and their threshold, from times that the tests make up.
#include "kernels/clblast/calls/gemm_single.hpp"

#include "tests/support/tuned.hpp"

using namespace tuner;
namespace clblast_kernels = kernels::clblast;

namespace {

// The default threshold is 896, so only the last call is indirect. The defaults take 10 everywhere.
struct GemmFinal {
  GemmFinal() {
    job.domain.shapes.clear();
    for (const int n : {100, 400, 700, 1000})
      job.domain.shapes.push_back({tests::call(fmt::format("gemm m={0} n={0} k={0}", n))});
    enter(job.baseline, {10, 10, 10, 10});
  }

  void enter(const Configuration& set, const Costs& ms) {
    auto& finalist = finalists.emplace_back(Finalist{{set}, ms});
    for (const auto i : job.domain.all()) {
      if (ms[i] != 10) (ms[i] < 10 ? finalist.gains : finalist.losses).push_back(i);
    }
    plain_ms[set] = ms;
  }

  void enter_indirect(int width, const Costs& ms) {
    enter(with_direct(tests::gemm_set(width, 0), 8), ms);
  }
  void enter_direct(int tile, const Costs& ms) {
    enter(with_direct(tests::gemm_set(1, clblast_kernels::always_direct), tile), ms);
  }

  static Configuration with_direct(const Configuration& set, int tile) {
    return clblast_kernels::with_table(set, "XgemmDirect", {{"WGD", tile}});
  }

  [[nodiscard]] kernels::calls::GemmSingle choose(const SetFilter& allows = {}) const {
    return kernels::calls::choose_gemm_single(job, finalists, plain_ms, allows);
  }

  Configuration defaults = with_direct(tests::gemm_set(1, 896), 8);
  Job job{.baseline = defaults, .base = defaults};
  std::vector<Finalist> finalists;
  std::map<Configuration, Costs> plain_ms;
};

}  // namespace

TEST_CASE_METHOD(GemmFinal, "The threshold parts the calls where the two tuned kernels cross") {
  enter_indirect(2, {40, 8, 3, 2});
  enter_direct(16, {5, 5, 5, 20});
  const auto single = choose();
  CHECK(single.indirect == &finalists[1]);
  CHECK(single.direct == &finalists[2]);
  CHECK(single.threshold == 700);
  CHECK(single.table.speedups(0)->worst == 2);
}

TEST_CASE_METHOD(GemmFinal,
                 "A kernel that loses at one of its calls stays out, whatever it gains") {
  enter_direct(16, {11, 1, 1, 1});
  const auto single = choose();
  CHECK(single.direct == nullptr);
  CHECK(single.threshold == 896);
}

TEST_CASE_METHOD(GemmFinal, "Allocating scratch memory counts against the indirect kernel") {
  enter_indirect(2, {40, 8, 8, 2});
  plain_ms.at(finalists[1].set()) = {45, 13, 13, 7};
  CHECK(choose().threshold == 896);
}

TEST_CASE_METHOD(GemmFinal, "At a guard, a set's allocations are held against the default's") {
  job.domain.shapes.front().weight = 0;
  enter_indirect(2, {10, 8, 8, 2});
  plain_ms.at(finalists[1].set()).front() = 14;
  CHECK(choose().indirect == nullptr);
  plain_ms.at(defaults).front() = 14;
  CHECK(choose().indirect == &finalists[1]);
  plain_ms.at(defaults).front() = HUGE_VAL;  // that timing failed
  CHECK(choose().indirect == nullptr);
}

TEST_CASE_METHOD(GemmFinal, "A restricted set keeps the default threshold") {
  enter_indirect(2, {40, 2, 2, 2});
  enter_indirect(4, {40, 4, 4, 4});
  const auto single = choose([](const Configuration& set) { return integer(set, "MWG") == 32; });
  CHECK(single.indirect == &finalists[1]);
  CHECK(single.threshold == 400);
  CHECK(single.restricted == &finalists[2]);
  CHECK(integer(single.table.sets.at(1), clblast_kernels::threshold_name) == 896);
}
