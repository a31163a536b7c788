#include "kernels/kernel.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace tuner::kernels {

Footprint footprint_of(const std::vector<double>& buffers, Precision precision) {
  const auto bytes = static_cast<double>(element_bytes(precision));
  const double largest = std::ranges::max(buffers);
  return {.largest_bytes = largest * bytes,
          .total_bytes = std::accumulate(buffers.begin(), buffers.end(), 0.0) * bytes,
          .is_addressable = largest <= std::numeric_limits<int>::max()};
}

std::vector<Defect> Kernel::lasting_defects(const Configuration& set,
                                            const Configuration& defaults) const {
  auto found = new_defects(set, defaults);
  std::erase_if(found, [](const Defect& defect) { return !defect.in_every_release(); });
  return found;
}

Shape Kernel::arguments(const Shape& sizes) const {
  auto all = info().default_arguments;
  for (auto& [name, value] : all) {
    if (sizes.contains(name)) value = sizes.at(name);
  }
  return all;
}

std::vector<Check> Plan::checks_of(const Configuration& set) const {
  auto served = checks;
  std::erase_if(served, [&](const Check& check) {
    return !check.shapes.empty() && !can_serve(set, check.shapes.front());
  });
  return served;
}

}  // namespace tuner::kernels
