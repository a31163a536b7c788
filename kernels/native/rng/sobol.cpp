// Sobol's points, from Joe and Kuo's polynomials and first direction numbers as Boost has them.
#include <array>
#include <bit>
#include <boost/random/detail/sobol_table.hpp>

#include "kernels/native/rng/reference.hpp"

namespace tuner::kernels::native {
namespace {

using Table = boost::random::detail::qrng_tables::sobol;
using Directions = std::array<std::uint64_t, 64>;

static_assert(Table::max_dimension == most_dimensions);

Directions directions_of(std::uint64_t dimension) {
  Directions all{};
  const unsigned polynomial = dimension == 0 ? 0 : Table::polynomial(dimension - 1);
  const std::size_t degree = dimension == 0 ? all.size() : std::bit_width(polynomial) - 1U;
  for (std::size_t k = 0; k < degree; ++k)
    all.at(k) = std::uint64_t{dimension == 0 ? 1U : Table::minit(dimension - 1, k)} << (63 - k);
  for (auto k = degree; k < all.size(); ++k) {
    all.at(k) = all.at(k - degree) >> degree;
    for (std::size_t back = 1; back <= degree; ++back) {
      if ((polynomial >> (degree - back) & 1U) != 0) all.at(k) ^= all.at(k - back);
    }
  }
  return all;
}

}  // namespace

Words sobol_table(std::uint64_t dimensions) {
  Words table;
  for (std::uint64_t dimension = 0; dimension < dimensions; ++dimension) {
    for (const auto direction : directions_of(dimension)) {
      table.push_back(static_cast<std::uint32_t>(direction));
      table.push_back(static_cast<std::uint32_t>(direction >> 32U));
    }
  }
  return table;
}

void sobol_fractions(const Draw& draw, std::uint64_t dimension, std::uint64_t first,
                     std::vector<std::uint64_t>& fractions) {
  const auto unused = static_cast<unsigned>(64 - draw.engine.point_bits());
  const auto random_point = [&](unsigned nth) {
    const auto key = mixed(draw.seed) + (dimension * 65 + nth + 1) * 0x9E3779B97F4A7C15U;
    return draw.engine.is_scrambled() ? mixed(key) >> unused : 0;
  };
  auto directions = directions_of(dimension);
  for (auto& direction : directions) {
    const auto plain = direction >>= unused;
    for (unsigned digit = 0; digit < 64; ++digit) {
      const auto place = std::uint64_t{1} << digit;
      if ((plain & place) != 0) direction ^= random_point(digit) & (place - 1);
    }
  }
  auto point = random_point(64);
  std::uint64_t code = 0;
  for (auto& fraction : fractions) {
    const auto index = first++ << unused >> unused;
    const auto gray = index ^ (index >> 1U);
    for (auto changed = gray ^ code; changed != 0; changed &= changed - 1)
      point ^= directions.at(static_cast<std::size_t>(std::countr_zero(changed)));
    code = gray;
    fraction = point << unused;
  }
}

}  // namespace tuner::kernels::native
