#include "kernels/numbers.hpp"

#define IMATH_HALF_NO_LOOKUP_TABLE  // and so no library to link
#include <Imath/half.h>

#include <cstring>
#include <limits>

namespace tuner::kernels {
namespace {

template <typename Action>
auto with_scalar(Precision precision, const Action& action) {
  if (scalar_bytes(precision) == sizeof(double)) return action(double{});
  if (scalar_bytes(precision) == sizeof(float)) return action(float{});
  return action(Imath::half{});
}

}  // namespace

void decode(Precision precision, const std::byte* stored, std::span<double> scalars) {
  with_scalar(precision, [&]<typename Scalar>(Scalar scalar) {
    for (std::size_t i = 0; i < scalars.size(); ++i) {
      std::memcpy(static_cast<void*>(&scalar), stored + i * sizeof scalar, sizeof scalar);
      scalars[i] = static_cast<double>(scalar);
    }
  });
}

void encode(Precision precision, std::span<const double> scalars, std::byte* stored) {
  with_scalar(precision, [&]<typename Scalar>(Scalar scalar) {
    using Via = std::conditional_t<std::is_same_v<Scalar, double>, double, float>;
    for (std::size_t i = 0; i < scalars.size(); ++i) {
      scalar = static_cast<Via>(scalars[i]);
      std::memcpy(stored + i * sizeof scalar, &scalar, sizeof scalar);
    }
  });
}

double epsilon(Precision precision) {
  return with_scalar(precision, []<typename Scalar>(Scalar) {
    return static_cast<double>(std::numeric_limits<Scalar>::epsilon());
  });
}

}  // namespace tuner::kernels
