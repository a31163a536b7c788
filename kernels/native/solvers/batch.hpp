// One call of a batched solver, and its data on the host.
#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tuner/core/problem.hpp"

namespace tuner::kernels::native {

enum class Solver { getrf, getri, geqrf };

// Besides a problem's arguments, a shape may have `pad` (elements after each column, and after
// each matrix) and `hard` (singular and badly scaled matrices among the others).
struct SolverCall {
  SolverCall(const std::string& kernel, const Shape& shape, Precision of);

  [[nodiscard]] std::size_t steps() const { return std::min(m, n); }
  [[nodiscard]] std::size_t matrix_bytes() const { return stride * element_bytes(precision); }
  [[nodiscard]] std::size_t extra_bytes() const;  // of one matrix's pivots or taus
  [[nodiscard]] std::size_t distinct() const;     // matrices; the rest of the batch repeats them

  Solver solver;
  bool pivots;
  Precision precision;
  std::size_t n, m, batch, lda, stride;
  bool is_hard;
};

struct Batch {
  std::vector<std::byte> matrices;
  std::vector<std::byte> extras;
  std::vector<std::int32_t> info;
};

// Wide enough for the squares of any double.
using Number = std::complex<long double>;

Number element_at(Precision precision, const std::byte* elements, std::size_t index);

// The distinct matrices. For getri they are factors, with pivots; other extras are poisoned.
Batch make_inputs(const SolverCall& call);

// All of the batch.
Batch repeated(const SolverCall& call, const Batch& inputs);

enum class Conventions { lapacks, any };  // for the choice of pivots and of reflectors

// What is wrong with the whole batch's outputs, if anything. It takes O(n^2) for each matrix.
std::optional<std::string> judge(const SolverCall& call, const Batch& inputs, const Batch& outputs,
                                 Conventions conventions);

}  // namespace tuner::kernels::native
