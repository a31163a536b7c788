// Which path Gemm takes under a set of parameters, and what it pads there.
#pragma once

#include <cmath>

namespace tuner::kernels::clblast {

struct Product {
  double m = 0;
  double n = 0;
  double k = 0;

  [[nodiscard]] double volume() const { return m * n * k; }
  [[nodiscard]] bool is_below(double threshold) const {
    return volume() < threshold * threshold * threshold;
  }
};

// On its indirect path, GemmStridedBatched ignores the offset and the stride of each matrix that it
// need not pad. So only batches without gaps may be sent there.
struct Strides {
  double a = 0;
  double b = 0;
  double c = 0;
  bool has_offsets = false;

  [[nodiscard]] bool are_dense(const Product& p) const {
    return !has_offsets && a == p.m * p.k && b == p.k * p.n && c == p.m * p.n;
  }
};

struct GemmTiling {
  Product tile{1, 1, 1};
  double threshold = 0;

  // To whole tiles, as the indirect path does.
  [[nodiscard]] Product padded(const Product& product) const {
    const auto up = [](double size, double step) { return std::ceil(size / step) * step; };
    return {up(product.m, tile.m), up(product.n, tile.n), up(product.k, tile.k)};
  }

  // Of the work, on the indirect path.
  [[nodiscard]] double inflation(const Product& product) const {
    return padded(product).volume() / product.volume();
  }
};

}  // namespace tuner::kernels::clblast
