#include <cstring>

#include "kernels/native/solvers/batch.hpp"
#include "kernels/peers/peer.hpp"
#include "tests/support/native.hpp"

using namespace tuner;
using namespace tuner::kernels::native;

namespace {

// LAPACK's own results for the hard matrices, in single precision.
struct Solved {
  explicit Solved(const std::string& kernel)
      : call(kernel, parse_assignments("n=40 batch_count=70 pad=2 hard=1"), Precision::f32) {
    const SharedLibrary lapack({"liblapack.so.3"}, "sgetrf_");
    const int n = 40;
    const int lda = 42;
    std::vector<float> work(n);
    for (std::size_t i = 0; i < call.batch; ++i) {
      auto* a = &outputs.matrices[i * call.matrix_bytes()];
      auto* extras = &outputs.extras[i * call.extra_bytes()];
      auto* info = &outputs.info[i];
      if (kernel == "getrf") lapack.bind<void>("sgetrf_", &n, &n, a, &lda, extras, info)();
      if (kernel == "getri")
        lapack.bind<void>("sgetri_", &n, a, &lda, extras, work.data(), &n, info)();
      if (kernel == "geqrf")
        lapack.bind<void>("sgeqrf_", &n, &n, a, &lda, extras, work.data(), &n, info)();
    }
  }

  void add(std::size_t matrix, std::size_t element, float change) {
    float value = 0;
    auto* place = &outputs.matrices[matrix * call.matrix_bytes() + element * sizeof value];
    std::memcpy(&value, place, sizeof value);
    value = std::isnan(value) ? change : value + change;
    std::memcpy(place, &value, sizeof value);
  }

  [[nodiscard]] std::string fault() const {
    return judge(call, inputs, outputs, Conventions::lapacks).value_or("");
  }

  SolverCall call;
  Batch inputs = make_inputs(call);
  Batch outputs = repeated(call, inputs);
};

}  // namespace

TEST_CASE("The check passes LAPACK's results, and sees one element that is a little off") {
  Solved solved(GENERATE("getrf", "getri", "geqrf"));
  REQUIRE(solved.fault().empty());
  const auto change = GENERATE(0.01F, NAN);
  solved.add(61, GENERATE(5U, 42U * 30 + 7), change);
  CHECK_THAT(solved.fault(), has("in matrix 61"));
}

TEST_CASE("The check sees a wrong info, a wrong pivot and a write between the columns") {
  Solved solved("getrf");
  REQUIRE(solved.outputs.info.at(1) > 0);
  SECTION("info") {
    solved.outputs.info.at(1) = 0;
    CHECK_THAT(solved.fault(), has("info is 0"));
  }
  SECTION("pivot") {
    solved.outputs.extras.at(0) = std::byte{41};
    CHECK_THAT(solved.fault(), has("pivot 1 is out of range"));
  }
  SECTION("gap") {
    solved.add(0, 41, 1);
    CHECK_THAT(solved.fault(), has("gap"));
  }
}

TEST_CASE(
    "Each solver is right at n = 300 in each precision, on singular and badly scaled matrices "
    "too") {
  const auto precision = GENERATE(Precision::f32, Precision::f64, Precision::c32, Precision::c64);
  tests::Native(GENERATE("getrf", "getri", "geqrf"), precision, "n=300 batch_count=1")
      .require_right("", {"batch_count=8 hard=1"});
}

TEST_CASE(
    "Without pivoting, the defaults are right with more work-items than a panel has columns") {
  tests::Native(GENERATE("getrf_npvt", "getri_npvt"), Precision::f32, "n=64 batch_count=3")
      .require_right("");
}

TEST_CASE("The solvers are right in registers, with many work-items, and without pivoting") {
  const auto [kernel, precision, sizes] = GENERATE(
      table<std::string, Precision, std::string>({{"getrf", Precision::f32, "m=7 n=5"},
                                                  {"getrf_npvt", Precision::c64, "m=4 n=6"},
                                                  {"getri", Precision::c32, "n=6"},
                                                  {"getri_npvt", Precision::f64, "n=5"},
                                                  {"geqrf", Precision::c32, "m=6 n=4"},
                                                  {"geqrf", Precision::f64, "m=3 n=5"}}));
  tests::Native solver(kernel, precision, sizes + " batch_count=130");
  solver.require_right("REGISTERS=1 MATRICES=3");
  if (precision != Precision::c32) solver.require_right("BLOCK=4 ITEMS=32 TILE=16 ITEM=2");
}

TEST_CASE("getrf and getri are right in two, three or many strips, with a part of one left over") {
  const auto [kernel, precision, sizes] = GENERATE(
      table<std::string, Precision, std::string>({{"getrf", Precision::f32, "m=37 n=37"},
                                                  {"getrf", Precision::f64, "m=150 n=21"},
                                                  {"getrf", Precision::c64, "m=11 n=30"},
                                                  {"getrf", Precision::f32, "m=10 n=10"},
                                                  {"getrf_npvt", Precision::f32, "m=7 n=7"},
                                                  {"getrf_npvt", Precision::c32, "m=3 n=9"},
                                                  {"getri", Precision::f32, "n=37"},
                                                  {"getri_npvt", Precision::c64, "n=12"}}));
  tests::Native(kernel, precision, sizes + " batch_count=67")
      .require_right("REGISTERS=2 BLOCK=4 MATRICES=2");
}
