// Some of CLBlast's kernels read their operands through pointers to vectors, whose width is a
// parameter. A processor's driver uses the memory of a CL_MEM_USE_HOST_PTR buffer where it lies, so
// a wider vector than its address is aligned to crashes the program.
//
// The preloaded library uses this too.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>
#include <vector>

#include "tuner/core/problem.hpp"

namespace tuner::kernels::clblast {

// No set needs more: 16 doubles.
inline constexpr std::size_t full_alignment = 128;

inline constexpr std::array<std::string_view, 9> width_parameters{
    "VW", "VW2", "VW3", "COPY_VW", "TRA_WPT", "VWM", "VWN", "VWMD", "VWND"};

// In bytes, for one parameter of a table. A complex vector is a struct of its elements.
inline std::size_t alignment_for(std::string_view parameter, std::size_t value,
                                 Precision precision) {
  const bool is_width = std::ranges::count(width_parameters, parameter) > 0;
  return element_bytes(precision) * (is_width && !is_complex(precision) ? value : 1);
}

// For all of a table's parameters, which must be integers.
inline std::size_t alignment_for(const Configuration& set, Precision precision) {
  std::size_t most = element_bytes(precision);
  for (const auto& [name, value] : set) {
    const auto count = static_cast<std::size_t>(std::get<std::int64_t>(value));
    most = std::max(most, alignment_for(name, count, precision));
  }
  return most;
}

// The tables with such a width among those that a routine uses.
inline std::vector<const char*> tables_with_vectors(std::string_view routine) {
  const auto is_among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, routine) > 0;
  };
  if (is_among({"axpy", "copy", "scal", "swap", "had"})) return {"Xaxpy"};
  if (is_among({"gemv", "trsv"})) return {"XgemvFast", "XgemvFastRot"};
  if (routine == "convgemm") return {"Xconvgemm"};
  if (routine == "omatcopy") return {"Copy", "Transpose"};
  if (is_among({"syrk", "herk", "syr2k", "her2k"})) return {"Xgemm", "Copy", "Transpose"};
  if (routine.starts_with("gemm") || is_among({"symm", "hemm", "trmm", "trsm"}))
    return {"Xgemm", "XgemmDirect", "Copy", "Transpose"};
  return {};
}

}  // namespace tuner::kernels::clblast
