// The native gemm and gemv in CLBlast's place, under `run` and in the header.
#include "tools/app/dispatch/substitutes.hpp"
#include "kernels/clblast/calls/family_plan.hpp"
#include "kernels/native/blas/blas_call.hpp"
#include "tests/support/tuned.hpp"
#include "tools/preload/rule.hpp"
#include "tuner/core/files.hpp"
#include "tuner/space/random.hpp"

using namespace tests;

namespace {

namespace calls = tuner::kernels::calls;

struct Substituting : Running {
  // As if CLBlast had been timed over the spread, and its defaults had stayed.
  void store_clblast(const std::string& family,
                     const std::function<double(const tuner::Shape&)>& ms_of) const {
    tuner::DispatchTable table{.defaults = family == "gemm" ? gemm_set(1, default_threshold)
                                                            : tuner::Configuration()};
    const auto spread = calls::spread_calls(calls::family_of({.arguments = {{"family", family}}}),
                                            precision, device);
    for (const auto& each : spread.domain.shapes) {
      if (each.weight > 0)
        table.calls.push_back({.shape = each.shape, .default_ms = ms_of(each.shape)});
    }
    store_table(family, table, calls::spread_name);
  }

  void tune_both() const {
    json("--kernel gemm,gemv --evaluations 1");
    for (const char* family : {"gemm", "gemv"})
      store_clblast(family, [](const tuner::Shape&) { return 1e6; });
  }
};

}  // namespace

TEST_CASE_METHOD(Substituting, "Tuned over the spread, the native kernels take a program's calls") {
  tune_both();
  CHECK_THAT(user("gemm=64,64,64").err, has("applied gemm (") && has("applied gemv ("));
  CHECK_THAT(launches("varied=70,45,33 rows=30,20,4000,1 c_gemm=300,2,90"),
             has("gemm/") && !has("Xgemm"));
  CHECK_THAT(launches("threads=64,64,64"), has("gemm/"));
  CHECK_THAT(launches("host=4 gemm=130,70,50"), has("gemm/"));
  CHECK_THAT(launches("gaps=40,50,60"), has("gemm/") && !has("Xgemm"));
  CHECK_THAT(launches("vectors=200"), has("gemv_n/") && !has("Xgemv"));

  // These are CLBlast's to answer.
  CHECK(launches("rows=30,20,4000,2") == "status -1009\n");  // C is too small
  CHECK(launches("rows=30,20,0,0").starts_with("status -10"));
  CHECK_THAT(launches(fmt::format("in_place={0}", default_threshold + 4)),
             has("Xgemm/") && !has("\ngemm/"));
  CHECK(launches("unordered gemm=64,64,64").starts_with("XgemmDirect"));
  CHECK(launches(fmt::format("threshold={0} gemm=64,64,64", default_threshold))
            .starts_with("XgemmDirect"));
  CHECK(shell(fmt::format("'{}' run --no-gemm -- '{}' gemm=64,64,64", TUNER_PROGRAM,
                          BLAS_USER_PROGRAM))
            .out.starts_with("XgemmDirect"));

  CHECK(launches("gemm=64,64,64 rows=30,20,4000,1 release").ends_with(launches("release")));

  // Tuning has kept the binaries. Damaged ones are passed over.
  CHECK(launches("gemm=64,64,64 compiled").ends_with("compiled 0\n"));
  const std::filesystem::path cache = std::getenv("XDG_CACHE_HOME");
  for (const auto& file : std::filesystem::directory_iterator(cache / "tuner/binaries"))
    std::filesystem::resize_file(file, file.file_size() - 1);
  CHECK(launches("gemm=64,64,64 compiled").ends_with("compiled 1\n"));
  CHECK(json("verify --kernel gemm").at(0).at("verified") == true);
  CHECK(launches("gemm=64,64,64 compiled").ends_with("compiled 0\n"));
}

TEST_CASE_METHOD(Substituting, "A call goes to whichever was faster at calls like it") {
  json("--kernel gemm --evaluations 1");
  CHECK_THAT(run("run --verbose -- true").err, has("the program runs untuned"));
  store_clblast("gemm", [](const tuner::Shape& shape) {
    return calls::extent_of(shape).operations < 5e6 ? 1e-6 : 1e6;
  });
  CHECK(launches("gemm=70,70,70").starts_with("XgemmDirect"));
  CHECK(launches("gemm=500,500,500").starts_with("gemm/"));

  // A workload's tuned call that has gained far more.
  store_table("gemm", {.defaults = gemm_set(1, default_threshold),
                       .sets = {gemm_set(2, 32)},
                       .calls = {{call("gemm m=512 n=512 k=512"), 1, 0, 1e9, {1e-6}, {1e-6}}}});
  CHECK_THAT(launches("gemm=512,512,512"), has("Xgemm/2") && !has("\ngemm/"));
  CHECK(launches("gemm=500,500,500").starts_with("gemm/"));
}

TEST_CASE_METHOD(Substituting, "A winner for given sizes takes the traced calls that it has won") {
  store_table("gemm", {.defaults = gemm_set(1, default_threshold),
                       .calls = {{call("gemm m=30 n=20 k=4000 layout=row trans_a=T offset_c=1"), 1,
                                  tuner::default_set, 1e6},
                                 {call("gemm m=24 n=24 k=24"), 1, tuner::default_set, 1e6},
                                 {call("gemm m=25 n=25 k=25"), 1, tuner::default_set, 1e-6}}});
  json("tune --kernel gemm --evaluations 1 --workload",
       {write("calls.csv",
              "m,n,k,layout,trans_a\n30,20,4000,row,T\n24,24,24,col,N\n25,25,25,col,N\n")});
  CHECK_THAT(launches("rows=30,20,4000,1 c_gemm=24,24,24"), has("gemm/") && !has("Xgemm"));
  CHECK(launches("gemm=25,25,25").starts_with("XgemmDirect"));
  CHECK(launches("gemm=26,26,26").starts_with("XgemmDirect"));
}

TEST_CASE("Tuned CLBlast keeps a lone call that it wins by far, but a near tie splits no route") {
  const double lone_ms = GENERATE(0.95, 0.5);
  tuner::DispatchTable clblast{.sets = {{}}};
  tuner::DispatchTable native{.sets = {{}}};
  for (const int side : {100, 300, 600, 900, 1500, 2000}) {
    const auto shape = tuner::parse_assignments(
        fmt::format("routine=gemv layout=col trans_a=N m={0} n={0}", side));
    const double tuned_ms = side == 600 ? lone_ms : 4;
    clblast.calls.push_back({shape, 1, 0, 10, {tuned_ms}, {tuned_ms}});
    native.calls.push_back({tuner::kernels::native::column_major(shape), 1, 0, 1, {1}, {1}});
  }
  const auto both = tuner::app::with_substitute(clblast, native);
  CHECK(std::ranges::count(both.calls, 1, &tuner::Assignment::set) == (lone_ms > 0.9 ? 6 : 5));
  CHECK(both.calls[2].set == (lone_ms > 0.9 ? 1 : 0));
}

TEST_CASE("An overlap of a product's operands is never missed") {
  using tuner::preload::Call;
  using enum tuner::preload::CallArgument;
  tuner::Random random(1);
  const auto draw = [&](int most) {
    return static_cast<int>(random.below(static_cast<std::size_t>(most)));
  };
  int told_apart = 0;
  for (int round = 0; round < 20'000; ++round) {
    Call call;
    call.routine = tuner::preload::routine_name("gemmstridedbatched");
    call.precision = 32;
    call[layout] = 101 + draw(2), call[trans_a] = 111 + draw(2), call[trans_b] = 111 + draw(2);
    call[m] = 1 + draw(4), call[n] = 1 + draw(4), call[k] = 1 + draw(4), call[batch] = 1 + draw(2);
    for (const auto step : {lda, ldb, ldc}) call[step] = 8 + draw(4) / 3;
    for (const auto field : {offset_a, offset_b, offset_c, stride_a, stride_b, stride_c})
      call[field] = draw(60);
    const auto elements = [&](auto rows, auto columns, bool turns, auto offset, auto step,
                              auto stride) {
      std::multiset<int> all;
      for (int i = 0; i < call[batch] * call[rows] * call[columns]; ++i) {
        const int row = i % call[rows], column = i / call[rows] % call[columns];
        all.insert(
            call[offset] + i / (call[rows] * call[columns]) * call[stride] +
            (call.is_row_major() != turns ? row * call[step] + column : column * call[step] + row));
      }
      return all;
    };
    const auto a = elements(m, k, call[trans_a] > 111, offset_a, lda, stride_a);
    const auto b = elements(k, n, call[trans_b] > 111, offset_b, ldb, stride_b);
    const auto c = elements(m, n, false, offset_c, ldc, stride_c);
    const bool meets =
        std::ranges::any_of(c, [&](int at) { return a.count(at) + b.count(at) + c.count(at) > 1; });
    const std::array<tuner_place, 5> places{};
    const bool is_found = tuner::preload::overlaps(call, places);
    if (meets && !is_found) FAIL("round " << round);
    told_apart += !is_found && *a.begin() < *c.rbegin() && *c.begin() < *a.rbegin() ? 1 : 0;
  }
  CHECK(told_apart > 100);  // blocks of one matrix, as in an LU factorisation
}

TEST_CASE_METHOD(Substituting, "The header carries the native kernels, for C and for C++") {
  tune_both();
  json("export --format header --output " + folder / "tuned.h");
  const auto outcome = shell(fmt::format(
      "flags='-Wall -Wextra -Wpedantic -Wconversion -Werror -DCL_TARGET_OPENCL_VERSION=120 -I. "
      "{}/tests/programs/native_header_user.c -lclblast -lOpenCL'; "
      "gcc -std=c99 $flags -o as_c && g++ -std=c++11 $flags -o as_cpp && ./as_c && ./as_cpp",
      SOURCE_FOLDER));
  INFO(outcome.err);
  const std::string line = "0 wrong; native: gemm 1, gemv 1; too small: -1009; one C: -1017\n";
  CHECK(outcome.out == line + line);
}
