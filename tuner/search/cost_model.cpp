#include "tuner/search/cost_model.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <cmath>
#include <numeric>

namespace tuner {
namespace {

// As much evidence for "no effect" as about three trials give.
constexpr double ridge = 0.3;
constexpr double least_cost = 1e-3;

}  // namespace

CostModel::CostModel(std::size_t dimensions)
    : gram_((dimensions + 1) * (dimensions + 1)),
      moments_(dimensions + 1),
      weights_(dimensions + 1) {
  for (std::size_t i = 0; i < dimensions; ++i) gram_[i * (dimensions + 2)] = ridge;
}

void CostModel::add(const Coordinates& coordinates, double cost) {
  std::vector<double> x(coordinates.begin(), coordinates.end());
  x.push_back(1);
  for (std::size_t i = 0; i < x.size(); ++i) {
    moments_[i] += x[i] * std::log(std::max(cost, least_cost));
    for (std::size_t j = 0; j < x.size(); ++j) gram_[i * x.size() + j] += x[i] * x[j];
  }
}

void CostModel::refit() {
  const auto size = std::ssize(moments_);
  Eigen::VectorXd::Map(weights_.data(), size) =
      Eigen::MatrixXd::Map(gram_.data(), size, size)
          .ldlt()
          .solve(Eigen::VectorXd::Map(moments_.data(), size));
}

double CostModel::relative_cost(const Coordinates& coordinates) const {
  return std::exp(
      std::inner_product(coordinates.begin(), coordinates.end(), weights_.begin(), 0.0));
}

}  // namespace tuner
