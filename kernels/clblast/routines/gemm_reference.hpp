// Inputs for Gemm, and the host's verdict on its output.
//
// A small product is compared element by element. A large one is multiplied by a random vector and
// compared with A (B x), as Freivalds proposed: every element of C enters that, at the cost of
// reading each matrix once.
#pragma once

#include <complex>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/clblast/routines/gemm_call.hpp"
#include "tuner/core/problem.hpp"

namespace tuner::kernels::clblast {

// Whole buffers, with their offsets and the gaps between lines.
struct GemmInputs {
  std::vector<std::byte> a;
  std::vector<std::byte> b;
  std::vector<std::byte> c;  // poisoned if beta is 0
};

GemmInputs make_gemm_inputs(const GemmCall& call, Precision precision);

class GemmReference {
 public:
  GemmReference(const GemmCall& call, Precision precision, std::span<const std::byte> a,
                std::span<const std::byte> b, std::span<const std::byte> c);

  // What is wrong with C after the call, if anything.
  [[nodiscard]] std::optional<std::string> judge(std::span<const std::byte> c) const;

 private:
  using Vector = std::vector<std::complex<double>>;

  // C is judged by its products with these: one random vector, or each unit vector.
  [[nodiscard]] std::size_t probes() const { return weights_.empty() ? call_.n : 1; }
  [[nodiscard]] Vector probe(const MatrixView& matrix, std::span<const std::byte> buffer,
                             std::size_t batch) const;
  [[nodiscard]] bool gaps_are_intact(std::span<const std::byte> c) const;

  GemmCall call_;
  Precision precision_;
  Vector weights_;                // empty for a small product
  std::vector<Vector> expected_;  // per batch, m rows of probes() columns
  double tolerance_ = 0;
};

}  // namespace tuner::kernels::clblast
