// Routines on matrices, other than Gemm.
#include "kernels/clblast/routines/dispatch.hpp"

namespace tuner::kernels::clblast {
namespace {

api::Side side(const Script& s) { return s.is_right() ? api::Side::kRight : api::Side::kLeft; }

api::Diagonal diagonal(const Script& s) {
  return s.word("diagonal", "") == "unit" ? api::Diagonal::kUnit : api::Diagonal::kNonUnit;
}

// The triangle that multiplies an m×n matrix.
Matrix square(Script& s, Mirror mirror) {
  const auto order = s.size(s.is_right() ? "n" : "m");
  s.expect_sums_of(order);
  return s.matrix("A", s.triangle(order, mirror));
}

// A shape that names no layout is on the left and without transposes, and so has one direct kernel.
std::function<Launches(Path)> through_gemm(const Script& s, std::vector<std::string> routines,
                                           KernelNames own) {
  KernelNames direct{"XgemmDirectNT"};
  if (!s.word("layout", "").empty())
    direct.insert({"XgemmDirectNN", "XgemmDirectTN", "XgemmDirectTT"});
  return [routines = std::move(routines), own = std::move(own), direct](Path path) {
    Launches all{routines, own, path == Path::indirect ? KernelNames{} : direct};
    if (path != Path::direct) {
      all.meant.insert("Xgemm");
      all.kernels.merge(KernelNames(copy_kernels));
    }
    all.kernels.merge(KernelNames(all.meant));
    return all;
  };
}

// The kernels that make a full matrix of a triangle.
KernelNames squaring(const std::string& kind) {
  return {kind + "LowerToSquared", kind + "UpperToSquared"};
}

void symm(Script& s, Mirror mirror, auto routine) {
  const auto a = square(s, mirror);
  const auto b = s.matrix("B", {s.size("m"), s.size("n")});
  const auto c = s.matrix("C", {b.rows, b.columns}, Use::updated);
  call(s,
       through_gemm(s, {s.word("routine", "")},
                    squaring(mirror == Mirror::hermitian ? "Herm" : "Symm")),
       routine, layout(a.row_major), side(s), triangle(s), b.rows, b.columns, s.alpha(), a, b,
       s.beta(), c);
  s.multiply_from_side(s.alpha(), a, b, s.beta(), c);
}

Matrix factor(Script& s, const std::string& name) {
  s.expect_sums_of(2 * s.size("k"));
  const auto form = s.op({s.size("n"), s.size("k")});
  return s.matrix(name, {form.rows, form.columns});
}

Matrix mirrored(const Matrix& a, Mirror mirror) {
  return mirror == Mirror::hermitian ? a.adjoint() : a.transposed();
}

std::function<Launches(Path)> updating_a_triangle(const Script& s) {
  auto kernels = copy_kernels;
  kernels.insert(s.is_upper() ? "XgemmUpper" : "XgemmLower");
  return launching(s, kernels);
}

// `Scalar` is how the routine takes alpha and beta.
template <typename Scalar>
void rank_k(Script& s, Mirror mirror, Number alpha, auto routine) {
  const auto a = factor(s, "A");
  const auto c = s.matrix("C", s.triangle(s.size("n"), mirror), Use::updated);
  call(s, updating_a_triangle(s), routine, layout(a.row_major), triangle(s), transpose(s), c.rows,
       s.size("k"), Scalar{alpha}, a, Scalar{s.beta()}, c);
  multiply(alpha, s.op(a), mirrored(s.op(a), mirror), s.beta(), c);
}

template <typename Beta>
void rank_2k(Script& s, Mirror mirror, auto routine) {
  const auto a = factor(s, "A");
  const auto b = factor(s, "B");
  const auto c = s.matrix("C", s.triangle(s.size("n"), mirror), Use::updated);
  call(s, updating_a_triangle(s), routine, layout(a.row_major), triangle(s), transpose(s), c.rows,
       s.size("k"), s.alpha(), a, b, Beta{s.beta()}, c);
  multiply(s.alpha(), s.op(a), mirrored(s.op(b), mirror), s.beta(), c);
  multiply(mirror == Mirror::hermitian ? std::conj(s.alpha()) : s.alpha(), s.op(b),
           mirrored(s.op(a), mirror), 1, c);
}

void trmm(Script& s) {
  const auto a = square(s, Mirror::zeros);
  const auto b = s.matrix("B", {s.size("m"), s.size("n")}, Use::updated);
  call(s, through_gemm(s, {"trmm"}, squaring("Tria")), TUNER_ROUTINE(Trmm), layout(a.row_major),
       side(s), triangle(s), transpose(s), diagonal(s), b.rows, b.columns, s.alpha(), a, b);
  for (std::size_t i = 0; i < a.rows && diagonal(s) == api::Diagonal::kUnit; ++i) a.at(i, i) = 1;
  s.multiply_from_side(s.alpha(), s.op(a), b, 0, b);
}

void trsm(Script& s) {
  const auto a = square(s, Mirror::zeros);
  const auto b = s.matrix("B", {s.size("m"), s.size("n")}, Use::updated);
  const Number alpha = -1;  // so that repeated runs neither grow nor shrink B
  const auto solve = pose_system(s, a, alpha, b);
  call(s, through_gemm(s, {"trsm", "gemm", "invert"}, {"FillMatrix", "InvertDiagonalBlock"}),
       TUNER_NOT_IN_HALF(Trsm), layout(a.row_major), side(s), triangle(s), transpose(s),
       diagonal(s), b.rows, b.columns, alpha, a, b);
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
          {"syr2k", [](Script& s) { rank_2k<Number>(s, symmetric, TUNER_ROUTINE(Syr2k)); }},
          {"her2k",
           [](Script& s) {
             rank_2k<Real>(s, hermitian,
                           TUNER_ROUTINE_IF(ComplexElement<T>,
                                            (&api::Her2k<T, typename T::value_type>), nullptr));
           }},
          {"trmm", trmm},
          {"trsm", trsm},
          {"omatcopy", omatcopy},
          {"padding_gemm", padding_gemm}};
}

}  // namespace tuner::kernels::clblast
