#include "tools/preload/rule.hpp"

#include <algorithm>

#include "kernels/clblast/alignment.hpp"
#include "kernels/clblast/tiling.hpp"

namespace tuner::preload {

bool overlaps(const Call& call, std::span<const tuner_place> places) {
  using enum CallArgument;
  const auto at = [&](CallArgument field) {
    return static_cast<std::size_t>(std::max(call[field], 0));
  };
  const auto name = call.name();
  const bool is_symmetric = name == "symm" || name == "hemm";
  if (!is_symmetric && name != "gemv" && name != "gemm" && name != "gemmstridedbatched")
    return false;
  std::array arrays{tuner_array{places[0], at(trans_a), at(offset_a), at(lda), at(stride_a)},
                    tuner_array{places[1], at(trans_b), at(offset_b), at(ldb), at(stride_b)},
                    tuner_array{places[2], 0, at(offset_c), at(ldc), at(stride_c)}};
  if (name == "gemv") {
    arrays[1] = {places[3], 0, at(offset_x), at(inc_x), 0};
    arrays[2] = {places[4], 0, at(offset_y), at(inc_y), 0};
  }
  constexpr std::int32_t left = 141;
  const auto terms = is_symmetric ? at(call[side] == left ? m : n) : at(k);
  const auto precision = static_cast<std::size_t>(call.precision);
  const auto bits = precision / 100 + precision % 100;  // 3232 is two of 32
  return tuner_overlaps(call.routine.data(), bits / 8, at(layout), at(m), at(n), terms, at(batch),
                        arrays.data()) != 0;
}

tuner_call describe(const Call& call) {
  using enum CallArgument;
  const auto at = [&](CallArgument field) {
    return static_cast<std::size_t>(std::max(call[field], 0));
  };
  const char* routine = call.name().empty() ? any_routine : call.routine.data();
  // A convolution is a product of patches and filters.
  auto described =
      call[num_kernels] == Call::absent
          ? tuner_describe(routine, at(layout), at(trans_a), at(trans_b), at(m), at(n), at(k))
          : tuner_describe(routine, 0, 0, 0, at(height) * at(width), at(num_kernels),
                           at(channels) * at(kernel_h) * at(kernel_w));
  const auto size = [&](CallArgument field) { return static_cast<double>(at(field)); };
  const kernels::clblast::Strides strides{size(stride_a), size(stride_b), size(stride_c),
                                          at(offset_a) + at(offset_b) + at(offset_c) > 0};
  described.is_packed = static_cast<int>(call[stride_a] == Call::absent ||
                                         strides.are_dense({size(m), size(n), size(k)}));
  described.alignment = kernels::clblast::full_alignment;
  constexpr std::size_t multiplier = 1'099'511'628'211;
  for (const auto field : call.key().fields)
    described.detail = (described.detail ^ static_cast<std::uint32_t>(field)) * multiplier + 1;
  return described;
}

}  // namespace tuner::preload
