// Routines on matrices, other than Gemm. The square matrix is on the left. Shapes for the direct
// path must be column-major and without transposes, as only that direct kernel is compiled.
#include "kernels/clblast/routines/dispatch.hpp"

namespace tuner::kernels::clblast {
namespace {

constexpr auto left = api::Side::kLeft;
constexpr auto non_unit = api::Diagonal::kNonUnit;

std::function<Launches(Path)> through_gemm(std::vector<std::string> routines, KernelNames own) {
  return [routines = std::move(routines), own = std::move(own)](Path path) {
    Launches all{routines, own, {path == Path::direct ? "XgemmDirectNT" : "Xgemm"}};
    if (path != Path::direct) all.kernels.merge(KernelNames(copy_kernels));
    all.kernels.merge(KernelNames(all.meant));
    return all;
  };
}

// The kernels that make a full matrix of a triangle.
KernelNames squaring(const std::string& kind) {
  return {kind + "LowerToSquared", kind + "UpperToSquared"};
}

void symm(Script& s, Mirror mirror, auto routine) {
  const auto a = s.matrix("A", s.triangle(s.size("m"), mirror));
  const auto b = s.matrix("B", {a.rows, s.size("n")});
  const auto c = s.matrix("C", {b.rows, b.columns}, Use::updated);
  call(s,
       through_gemm({s.word("routine", "")},
                    squaring(mirror == Mirror::hermitian ? "Herm" : "Symm")),
       routine, layout(a.row_major), left, triangle(s), b.rows, b.columns, s.alpha(), a, b,
       s.beta(), c);
  multiply(s.alpha(), a, b, s.beta(), c);
}

// `Scalar` is how the routine takes alpha and beta.
template <typename Scalar>
void rank_k(Script& s, Mirror mirror, Number alpha, auto routine) {
  const auto form = s.op({s.size("n"), s.size("k")});
  const auto a = s.matrix("A", {form.rows, form.columns});
  const auto c = s.matrix("C", s.triangle(s.size("n"), mirror), Use::updated);
  auto kernels = copy_kernels;
  kernels.insert(s.is_upper() ? "XgemmUpper" : "XgemmLower");
  call(s, launching(s, kernels), routine, layout(a.row_major), triangle(s), transpose(s), c.rows,
       s.size("k"), Scalar{alpha}, a, Scalar{s.beta()}, c);
  multiply(alpha, s.op(a), mirror == Mirror::hermitian ? s.op(a).adjoint() : s.op(a).transposed(),
           s.beta(), c);
}

void trmm(Script& s) {
  const auto a = s.matrix("A", s.triangle(s.size("m"), Mirror::zeros));
  const auto b = s.matrix("B", {a.rows, s.size("n")}, Use::updated);
  call(s, through_gemm({"trmm"}, squaring("Tria")), TUNER_ROUTINE(Trmm), layout(a.row_major), left,
       triangle(s), transpose(s), non_unit, b.rows, b.columns, s.alpha(), a, b);
  multiply(s.alpha(), s.op(a), b, 0, b);
}

void trsm(Script& s) {
  const auto a = s.matrix("A", s.triangle(s.size("m"), Mirror::zeros));
  const auto b = s.matrix("B", {a.rows, s.size("n")}, Use::updated);
  const Number alpha = -1;  // so that repeated runs neither grow nor shrink B
  const auto solve = pose_system(s, a, alpha, b);
  call(s, through_gemm({"trsm", "gemm", "invert"}, {"FillMatrix", "InvertDiagonalBlock"}),
       TUNER_NOT_IN_HALF(Trsm), layout(a.row_major), left, triangle(s), transpose(s), non_unit,
       b.rows, b.columns, alpha, a, b);
  solve();
}

void omatcopy(Script& s) {
  const auto a = s.matrix("A", {s.size("m"), s.size("n")});
  const auto source = s.op(a);
  const auto b = s.matrix("B", {source.rows, source.columns}, Use::written);
  const auto alpha = s.alpha();
  call(s, launching(s, copy_kernels), TUNER_ROUTINE(Omatcopy), layout(a.row_major), transpose(s),
       a.rows, a.columns, alpha, a, b);
  b.for_each([&](std::size_t i, std::size_t j) { b.at(i, j) = alpha * source.value(i, j); });
}

// The least work that gets an m×n matrix padded: Gemm copies an A that has an offset, and here
// multiplies it by one column. The copy goes to a poisoned buffer of ours, since one that the
// library allocates may still hold the last run's.
void padding_gemm(Script& s) {
  constexpr std::size_t room_to_pad = 256;
  s.expect_sums_of(s.size("n"));
  const auto a = s.matrix("A", {.rows = s.size("m"), .columns = s.size("n"), .offset = 1});
  const auto b = s.matrix("B", {1, a.columns});
  const auto c = s.matrix("C", {a.rows, 1}, Use::written);
  const auto copy =
      s.vector("the padded copy", (a.rows + room_to_pad) * (a.columns + 1), Use::scratch);
  const auto with_buffer = []<typename T>(T) {
    return [](cl_mem buffer, std::size_t /*offset*/, auto... rest) {
      return api::Gemm<T>(rest..., buffer);
    };
  };
  const auto launches = [](Path) {
    return Launches{{"gemm"}, {"CopyPadMatrix", "CopyMatrix", "Xgemm"}};
  };
  call(s, launches, with_buffer, Start{copy}, api::Layout::kColMajor, api::Transpose::kNo,
       api::Transpose::kYes, a.rows, b.rows, a.columns, s.alpha(), a, b, Number(0), c);
  multiply(s.alpha(), a, b.transposed(), 0, c);
}

}  // namespace

Routines level3() {
  using enum Mirror;
  return {{"symm", [](Script& s) { symm(s, symmetric, TUNER_ROUTINE(Symm)); }},
          {"hemm", [](Script& s) { symm(s, hermitian, TUNER_REAL_OR_COMPLEX(Symm<T>, Hemm<T>)); }},
          {"syrk", [](Script& s) { rank_k<Number>(s, symmetric, s.alpha(), TUNER_ROUTINE(Syrk)); }},
          {"herk",
           [](Script& s) {
             rank_k<Real>(s, hermitian, s.alpha().real(),
                          TUNER_REAL_OR_COMPLEX(Syrk<T>, Herk<typename T::value_type>));
           }},
          {"trmm", trmm},
          {"trsm", trsm},
          {"omatcopy", omatcopy},
          {"padding_gemm", padding_gemm}};
}

}  // namespace tuner::kernels::clblast
