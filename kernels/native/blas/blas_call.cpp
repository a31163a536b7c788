#include "kernels/native/blas/blas_call.hpp"

#include <algorithm>

namespace tuner::kernels::native {
namespace {

void exchange_keys(Shape& call, const std::string& first, const std::string& second) {
  auto one = call.extract(first);
  auto other = call.extract(second);
  if (one) call[second] = one.mapped();
  if (other) call[first] = other.mapped();
}

bool is_transposed(const Shape& call, const char* operand) {
  return value_or<std::string>(call, operand, "N") != "N";
}

}  // namespace

std::string kernel_for_routine(std::string_view routine) {
  if (routine == "gemm" || routine == "gemmstridedbatched") return "gemm";
  return routine == "gemv" ? "gemv" : "";
}

Shape column_major(Shape call) {
  const bool is_by_rows = value_or<std::string>(call, "layout", "col") == "row";
  const bool is_gemv = call.at("routine") == Value("gemv");
  call["layout"] = "col";
  call["trans_a"] = is_transposed(call, "trans_a") != (is_gemv && is_by_rows) ? "T" : "N";
  if (!is_gemv) call["trans_b"] = is_transposed(call, "trans_b") ? "T" : "N";
  if (is_by_rows) exchange_keys(call, "m", "n");
  if (!is_by_rows || is_gemv) return call;
  for (const std::string key : {"trans_", "ld", "offset_", "stride_"})
    exchange_keys(call, key + "a", key + "b");
  return call;
}

std::optional<Problem> blas_problem(const Shape& call, Precision precision) {
  const auto kernel = kernel_for_routine(to_text(call.at("routine")));
  if (kernel.empty() || (precision != Precision::f32 && precision != Precision::f64))
    return std::nullopt;
  auto sizes = column_major(call);
  std::erase_if(sizes, [](const auto& argument) {
    return argument.first.size() > 1 && !argument.first.starts_with("trans_");
  });
  return Problem{kernel, precision, sizes};
}

Variant blas_variant(const Problem& problem) {
  const auto bytes = static_cast<std::int64_t>(scalar_bytes(problem.precision));
  const auto flag = [&](const char* operand) {
    return std::int64_t{is_transposed(problem.arguments, operand) ? 1 : 0};
  };
  NamedValues definitions{{"STORED_BYTES", bytes},
                          {"REAL_BYTES", std::max<std::int64_t>(bytes, sizeof(float))},
                          {"TRANS_A", flag("trans_a")}};
  if (problem.kernel == "gemm") definitions["TRANS_B"] = flag("trans_b");
  return {problem.kernel + "/recipe", definitions};
}

}  // namespace tuner::kernels::native
