#include "kernels/clblast/calls/choice.hpp"

#include "kernels/clblast/calls/explorer.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/tuned.hpp"

using namespace tuner::kernels::calls;
using tests::call;

namespace {

// The library takes 10 ms for each of three cubes.
struct Choosing {
  void add(Path path, int width, Times ms) {
    auto set = on_path(tests::gemm_set(width, 0), path);
    set["XgemmDirect.WGD"] = std::int64_t{width};
    candidates.push_back({set, path, std::move(ms)});
  }

  std::vector<Pick> pick(int most, double compile_s = 1) const {
    return pick_sets(group, candidates, group.all(), most, compile_s);
  }

  CallGroup group{
      .problem = {problem_name, tuner::Precision::f32, tuner::parse_assignments("family=gemm")},
      .own = tests::gemm_set(1, 896),
      .calls = {{call("gemm m=64 n=64 k=64"), 1, 10, 1},
                {call("gemm m=128 n=128 k=128"), 1, 10, 1},
                {call("gemm m=256 n=256 k=256"), 1, 10, 1}}};
  std::vector<Candidate> candidates;
};

}  // namespace

TEST_CASE_METHOD(Choosing,
                 "One set joins a kernel of each path, with a threshold between the calls") {
  add(Path::direct, 8, {1, 9, 30});
  add(Path::direct, 16, {4, 8, 12});
  add(Path::indirect, 2, {9, 2, 3});
  const auto picks = pick(4);
  REQUIRE(picks.size() == 1);
  CHECK(picks[0].ms == Times{1, 2, 3});
  CHECK(tuner::integer(picks[0].set, "Xgemm.MWG") == 16);
  CHECK(tuner::integer(picks[0].set, "XgemmDirect.WGD") == 8);
  CHECK(tuner::integer(picks[0].set, tuner::kernels::clblast::threshold_name) == 128);
}

TEST_CASE_METHOD(Choosing, "A further set must pay for its compile, and stay within the limit") {
  add(Path::indirect, 2, {2, 2, 5});
  add(Path::indirect, 4, {9, 9, 1});
  CHECK(pick(4).size() == 2);
  CHECK(pick(1).size() == 1);
  group.has_counts = true;
  CHECK(pick(4).size() == 1);
  CHECK(pick(4, 0.003).size() == 2);
  group.calls[2].weight = 1000;
  CHECK(pick(4).front().ms[2] == 1);
}

TEST_CASE_METHOD(Choosing, "A candidate that failed or was banned is never picked") {
  add(Path::indirect, 2, {});
  add(Path::indirect, 4, {1, 1, 1});
  candidates.back().may_win = false;
  CHECK(pick(4).empty());
}
