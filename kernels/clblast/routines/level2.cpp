// Routines on a matrix and vectors. In a complex precision, a symmetric routine's name stands for
// the Hermitian one.
#include "kernels/clblast/routines/dispatch.hpp"

namespace tuner::kernels::clblast {
namespace {

const KernelNames gemv_kernels{"Xgemv", "XgemvFast", "XgemvFastRot"};
constexpr auto non_unit = api::Diagonal::kNonUnit;

Mirror mirror(const Script& s) {
  return is_complex(s.precision()) ? Mirror::hermitian : Mirror::symmetric;
}

// The arguments that stand for a square matrix, after its order.
template <Packing packing>
auto stored(const Matrix& a) {
  if constexpr (packing == Packing::packed) {
    return Start{a};
  } else {
    return a;
  }
}

// y = alpha op(A) x + beta y. The library reads y even where beta is 0.
void product(Script& s, const Matrix& form, const auto& call_with) {
  s.expect_sums_of(std::max(form.rows, form.columns));
  const auto a = s.matrix("A", form);
  const auto x = s.vector("x", s.op(a).columns);
  const auto y = s.vector("y", s.op(a).rows, s.beta() == Number(0) ? Use::reread : Use::updated);
  call_with(a, x, y);
  multiply(s.alpha(), s.op(a), x, s.beta(), y);
}

void gemv(Script& s) {
  product(s, {s.size("m"), s.size("n")}, [&](const Matrix& a, const Matrix& x, const Matrix& y) {
    call(s, launching(s, gemv_kernels), TUNER_ROUTINE(Gemv), layout(a.row_major), transpose(s),
         a.rows, a.columns, s.alpha(), a, x, s.beta(), y);
  });
}

void gbmv(Script& s) {
  const Matrix band{s.size("m"), s.size("n"), s.size("k"), s.size("k") + 2, Packing::banded};
  product(s, band, [&](const Matrix& a, const Matrix& x, const Matrix& y) {
    call(s, launching(s, {"Xgemv"}), TUNER_ROUTINE(Gbmv), layout(a.row_major), transpose(s), a.rows,
         a.columns, a.below, a.above, s.alpha(), a, x, s.beta(), y);
  });
}

template <Packing packing>
void symmetric_product(Script& s, auto routine, auto... band) {
  product(s, s.triangle(s.size("n"), mirror(s), packing),
          [&](const Matrix& a, const Matrix& x, const Matrix& y) {
            call(s, launching(s, {"Xgemv"}), routine, layout(a.row_major), triangle(s), a.rows,
                 band..., s.alpha(), stored<packing>(a), x, s.beta(), y);
          });
}

template <Packing packing>
void triangular_product(Script& s, auto routine, auto... band) {
  const auto a = s.matrix("A", s.triangle(s.size("n"), Mirror::zeros, packing));
  const auto x = s.vector("x", a.rows, Use::updated);
  call(s, launching(s, {"Xgemv"}), routine, layout(a.row_major), triangle(s), transpose(s),
       non_unit, a.rows, band..., stored<packing>(a), x);
  multiply(1, s.op(a), x, 0, x);
}

void trsv(Script& s) {
  const auto a = s.matrix("A", s.triangle(s.size("n"), Mirror::zeros));
  const auto x = s.vector("x", a.rows, Use::updated);
  const auto solve = pose_system(s, a, 1, x);
  const auto launches = [](Path) {
    Launches all{{"trsv", "gemv"}, gemv_kernels};
    all.kernels.insert({"FillVector", "trsv_forward", "trsv_backward"});
    return all;
  };
  call(s, launches, TUNER_NOT_IN_HALF(Trsv), layout(a.row_major), triangle(s), transpose(s),
       non_unit, a.rows, a, x);
  solve();
}

void ger(Script& s, bool conjugates, auto routine) {
  const auto x = s.vector("x", s.size("m"));
  const auto y = s.vector("y", s.size("n"));
  const auto a = s.matrix("A", {x.rows, y.rows}, Use::updated);
  call(s, launching(s, {"Xger"}), routine, layout(a.row_major), x.rows, y.rows, s.alpha(), x, y, a);
  multiply(s.alpha(), x, conjugates ? y.adjoint() : y.transposed(), 1, a);
}

template <Packing packing>
void rank_one(Script& s, auto routine) {
  const auto x = s.vector("x", s.size("n"));
  const auto a = s.matrix("A", s.triangle(x.rows, mirror(s), packing), Use::updated);
  const Number alpha = s.alpha().real();
  call(s, launching(s, {"Xher"}), routine, layout(a.row_major), triangle(s), x.rows, Real{alpha}, x,
       stored<packing>(a));
  multiply(alpha, x, x.adjoint(), 1, a);
}

template <Packing packing>
void rank_two(Script& s, auto routine) {
  const auto x = s.vector("x", s.size("n"));
  const auto y = s.vector("y", x.rows);
  const auto a = s.matrix("A", s.triangle(x.rows, mirror(s), packing), Use::updated);
  call(s, launching(s, {"Xher2"}), routine, layout(a.row_major), triangle(s), x.rows, s.alpha(), x,
       y, stored<packing>(a));
  multiply(s.alpha(), x, y.adjoint(), 1, a);
  multiply(std::conj(s.alpha()), y, x.adjoint(), 1, a);
}

}  // namespace

Routines level2() {
  using enum Packing;
  return {
      {"gemv", gemv},
      {"gbmv", gbmv},
      {"symv",
       [](Script& s) { symmetric_product<full>(s, TUNER_REAL_OR_COMPLEX(Symv<T>, Hemv<T>)); }},
      {"sbmv",
       [](Script& s) {
         symmetric_product<banded>(s, TUNER_REAL_OR_COMPLEX(Sbmv<T>, Hbmv<T>), s.size("k"));
       }},
      {"spmv",
       [](Script& s) { symmetric_product<packed>(s, TUNER_REAL_OR_COMPLEX(Spmv<T>, Hpmv<T>)); }},
      {"trmv", [](Script& s) { triangular_product<full>(s, TUNER_ROUTINE(Trmv)); }},
      {"tbmv", [](Script& s) { triangular_product<banded>(s, TUNER_ROUTINE(Tbmv), s.size("k")); }},
      {"tpmv", [](Script& s) { triangular_product<packed>(s, TUNER_ROUTINE(Tpmv)); }},
      {"trsv", trsv},
      {"ger", [](Script& s) { ger(s, false, TUNER_REAL_OR_COMPLEX(Ger<T>, Geru<T>)); }},
      {"geru", [](Script& s) { ger(s, false, TUNER_REAL_OR_COMPLEX(Ger<T>, Geru<T>)); }},
      {"gerc", [](Script& s) { ger(s, true, TUNER_REAL_OR_COMPLEX(Ger<T>, Gerc<T>)); }},
      {"syr",
       [](Script& s) {
         rank_one<full>(s, TUNER_REAL_OR_COMPLEX(Syr<T>, Her<typename T::value_type>));
       }},
      {"spr",
       [](Script& s) {
         rank_one<packed>(s, TUNER_REAL_OR_COMPLEX(Spr<T>, Hpr<typename T::value_type>));
       }},
      {"syr2", [](Script& s) { rank_two<full>(s, TUNER_REAL_OR_COMPLEX(Syr2<T>, Her2<T>)); }},
      {"spr2", [](Script& s) { rank_two<packed>(s, TUNER_REAL_OR_COMPLEX(Spr2<T>, Hpr2<T>)); }}};
}

}  // namespace tuner::kernels::clblast
