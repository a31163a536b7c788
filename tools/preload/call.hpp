// One call of a CLBlast routine as plain data, which is what `trace` counts and `run` looks up.
#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tuner::preload {

// The columns of a trace, in its order. Those from `stride_a` on are written only if a call has
// them.
// clang-format off
#define TUNER_CALL_FIELDS(X) \
  X(layout) X(trans_a) X(trans_b) X(m) X(n) X(k) X(lda) X(ldb) X(ldc) X(offset_a) X(offset_b) \
  X(offset_c) X(offset_x) X(offset_y) X(inc_x) X(inc_y) X(batch) X(beta_zero) X(side) \
  X(triangle) X(diagonal) X(stride_a) X(stride_b) X(stride_c) X(kl) X(ku) X(channels) \
  X(height) X(width) X(kernel_h) X(kernel_w) X(num_kernels)
// clang-format on

#define TUNER_AS_ENUMERATOR(name) name,
#define TUNER_AS_TEXT(name) std::string_view(#name),
enum class CallArgument { TUNER_CALL_FIELDS(TUNER_AS_ENUMERATOR) };
inline constexpr std::array field_names{TUNER_CALL_FIELDS(TUNER_AS_TEXT)};

// The name of a routine, in lower case and without the precision's letter.
using RoutineName = std::array<char, 20>;

constexpr RoutineName routine_name(std::string_view text) {
  RoutineName name{};
  text.copy(name.data(), name.size() - 1);
  return name;
}

struct Call {
  static constexpr std::int32_t absent = -1;
  static constexpr std::int32_t row_major = 101;

  RoutineName routine{};
  std::int32_t precision = 0;
  std::array<std::int32_t, field_names.size()> fields;  // options have the numbers of the BLAS

  Call() { fields.fill(absent); }

  [[nodiscard]] std::string_view name() const { return routine.data(); }
  [[nodiscard]] bool is_row_major() const { return (*this)[CallArgument::layout] == row_major; }
  std::int32_t& operator[](CallArgument field) { return fields[static_cast<std::size_t>(field)]; }
  std::int32_t operator[](CallArgument field) const {
    return fields[static_cast<std::size_t>(field)];
  }

  auto operator<=>(const Call&) const = default;

  // Equal for calls that get the same set. GemmTempBufferSize is not told beta, and of an offset it
  // matters only whether there is one.
  [[nodiscard]] Call key() const {
    using enum CallArgument;
    Call key = *this;
    key[beta_zero] = absent;
    for (const auto offset : {offset_a, offset_b, offset_c, offset_x, offset_y}) {
      if (key[offset] > 0) key[offset] = 1;
    }
    return key;
  }
};

}  // namespace tuner::preload
