#include "kernels/clblast/calls/checks.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/context.hpp"
#include "tests/support/tuned.hpp"

using namespace tuner;
using tests::call;

namespace {

Trial check(const std::string& family, Precision precision, const Configuration& changes,
            const std::vector<std::string>& calls) {
  const Problem problem{kernels::calls::problem_name, precision, {{"family", family}}};
  app::Session session(
      tests::context(),
      {.device = tests::first_device(), .problem = problem, .jobs = 2, .data_bytes = 0});
  Check at_calls;
  for (const auto& text : calls) at_calls.shapes.push_back(call(text));
  const auto set = overlay(session.installation().current, changes);
  return verify(session.pool(), {problem}, {set, {at_calls}});
}

}  // namespace

TEST_CASE("The host agrees with the library on calls as a trace has them") {
  using Calls = std::vector<std::string>;
  const auto [family, calls] = GENERATE(
      std::pair<std::string, Calls>(
          "gemm", {"gemm m=20 n=30 k=40 trans_a=C lda=50 ldc=21 offset_b=7",
                   "gemmbatched m=20 n=9 k=17 batch=3 layout=row",
                   "gemmstridedbatched m=20 n=9 k=17 batch=2",
                   "hemm m=20 n=9 side=right layout=row", "syr2k n=20 k=9 trans_a=T",
                   "her2k n=20 k=9 triangle=upper ldb=23", "trmm m=9 n=20 side=right diagonal=unit",
                   "trsm m=9 n=40 side=right trans_a=T triangle=upper"}),
      std::pair<std::string, Calls>("gemv", {"gemv m=20 n=30 trans_a=T lda=25 inc_x=2 offset_y=3"}),
      std::pair<std::string, Calls>("ger", {"geru m=20 n=30 layout=row inc_y=3"}),
      std::pair<std::string, Calls>("dot", {"dotu n=100 inc_x=2", "amax n=100"}));
  const auto trial = check(family, Precision::c32,
                           family == "gemm" ? tests::gemm_set(2, 20) : Configuration(), calls);
  INFO(trial.cause);
  CHECK(trial.status == Status::ok);
}

TEST_CASE("A set that is wrong at one of its shapes fails") {
  const auto set =
      overlay(tests::gemm_set(2, 0), parse_assignments("Xgemm.KWG=8 Xgemm.VWM=16 Xgemm.MWG=32"));
  CHECK(check("gemm", Precision::f32, set, {"gemm m=33 n=70 k=24"}).status == Status::ok);
  CHECK(is_failure(check("gemm", Precision::f32, set,
                         {"gemm m=33 n=70 k=24", "gemmbatched m=33 n=70 k=24 batch=2"})
                       .status));
}
