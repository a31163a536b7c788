#include "tools/app/workload/data_types.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "tools/app/values.hpp"

namespace tuner::app {
namespace {

const std::map<std::string, Precision>& type_names() {
  static const auto names = [] {
    using enum Precision;
    const std::map<Precision, const char*> lists{
        {f16, "half float16 fp16 f16 f16r cf16r r16f 16f"},
        {f32, "single float float32 fp32 f32 f32r cf32r r32f 32f"},
        {f64, "double float64 fp64 f64 f64r cf64r r64f 64f"},
        {c32, "complex64 cfloat complexfloat complexsingle floatcomplex f32c c32f cf32"},
        {c64, "complex128 cdouble complexdouble doublecomplex f64c c64f cf64"},
        {unstated, "f16c c16f complex32 r8i r8u r32i 32i ci32r cxf32r"}};
    std::map<std::string, Precision> all;
    for (const auto& [precision, list] : lists) {
      for (const auto& name : split_list(list)) all[name] = precision;
    }
    return all;
  }();
  return names;
}

// Families with many members, such as float8_e4m3fnuz.
bool is_lacking_type(const std::string& name) {
  static constexpr std::array families{"bf16",  "bfloat16", "r16bf", "tf32",   "xf32",  "32ffast",
                                       "fp8",   "f8",       "bf8",   "float8", "r8f",   "fp4",
                                       "f4r",   "int4",     "int8",  "int16",  "int32", "int64",
                                       "uint8", "i8",       "i32"};
  return std::ranges::any_of(families, [&](const char* start) { return name.starts_with(start); });
}

}  // namespace

std::optional<Precision> data_type(const std::string& text) {
  const auto name = without_prefix(letters_and_digits(text),
                                   {"torch", "numpy", "np", "at", "c10", "cublascompute",
                                    "hipblascompute", "hipblas", "rocblasdatatype", "cuda", "hip"});
  if (const auto found = type_names().find(name); found != type_names().end()) return found->second;
  return is_lacking_type(name) ? std::optional(Precision::unstated) : std::nullopt;
}

}  // namespace tuner::app
