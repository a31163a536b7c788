#include "kernels/clblast/routines/gemm_call.hpp"

#include <algorithm>
#include <string>

namespace tuner::kernels::clblast {
namespace {

MatrixView view(const GemmCall& call, std::size_t operand, std::size_t rows, std::size_t columns,
                char transpose) {
  const bool lines_are_rows = call.row_major == (transpose == 'N');
  const auto length = lines_are_rows ? columns : rows;
  return {.storage = {.offset = call.offset + call.offsets.at(operand),
                      .length = length,
                      .lines = lines_are_rows ? rows : columns,
                      .leading = std::max(length + call.pad, call.leadings.at(operand)),
                      .batches = std::max<std::size_t>(call.batch, 1),
                      .gap = call.gap},
          .lines_are_rows = lines_are_rows,
          .conjugated = transpose == 'C'};
}

}  // namespace

MatrixView GemmCall::a() const { return view(*this, 0, m, k, trans_a); }
MatrixView GemmCall::b() const { return view(*this, 1, k, n, trans_b); }
MatrixView GemmCall::c() const { return view(*this, 2, m, n, 'N'); }

GemmCall gemm_call(const Shape& shape, const Configuration& configuration) {
  const auto count = [&](const char* name) {
    return static_cast<std::size_t>(value_or<std::int64_t>(shape, name, 0));
  };
  const auto word = [&](const char* name, const char* fallback) {
    return value_or<std::string>(shape, name, fallback);
  };
  const bool wants_rows = value_or<std::int64_t>(configuration, "GEMMK", 0) == 1;
  const bool wants_b_transposed = !shape.contains("layout") && !wants_rows;
  return {.m = count("m"),
          .n = count("n"),
          .k = count("k"),
          .row_major = word("layout", wants_rows ? "row" : "col") == "row",
          .trans_a = word("trans_a", "N").at(0),
          .trans_b = word("trans_b", wants_b_transposed ? "T" : "N").at(0),
          .offset = count("offset"),
          .pad = count("pad"),
          .gap = count("gap"),
          .batch = count("batch"),
          .beta = value_or(shape, "beta",
                           shape.contains("beta_zero") && count("beta_zero") == 0 ? -1.0 : 0.0),
          .offsets = {count("offset_a"), count("offset_b"), count("offset_c")},
          .leadings = {count("lda"), count("ldb"), count("ldc")}};
}

}  // namespace tuner::kernels::clblast
