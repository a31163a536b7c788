#include "tuner/search/gaussian_process.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <cmath>

namespace tuner {
namespace {

using Eigen::Index;
using Matrix = Eigen::MatrixXf;
using Array = Eigen::ArrayXXf;
using Vector = Eigen::VectorXf;

// Log-normal priors, which decide while there are few data.
constexpr float typical_length = 1.0F;
constexpr float length_doubt = 1.0F;
constexpr float typical_noise = 0.01F;
constexpr float noise_doubt = 1.5F;
constexpr float signal_doubt = 1.0F;

// Keeps the covariance positive definite in single precision.
constexpr float least_noise = 1e-3F;

// One column per input.
Matrix stack(std::span<const Coordinates> inputs, const Vector& log_lengths) {
  Matrix stacked(log_lengths.size(), std::ssize(inputs));
  for (Index i = 0; i < stacked.cols(); ++i) {
    stacked.col(i) = Vector::Map(inputs[static_cast<std::size_t>(i)].data(), stacked.rows());
  }
  return stacked.array().colwise() * (-log_lengths).array().exp();
}

// sqrt(5) times the distance.
Array distances(const Matrix& a, const Matrix& b) {
  Matrix squares = -2 * a.transpose() * b;
  squares.colwise() += a.colwise().squaredNorm().transpose();
  squares.rowwise() += b.colwise().squaredNorm();
  return (5 * squares.array().max(0)).sqrt();
}

Matrix matern(const Array& r) { return (1 + r + r.square() / 3) * (-r).exp(); }

Vector to_vector(std::span<const double> values) {
  return Eigen::VectorXd::Map(values.data(), std::ssize(values)).cast<float>();
}

}  // namespace

struct GaussianProcess::State {
  Vector logs;  // of the length scales, then of the signal's and the noise's variance
  Matrix inputs;
  Eigen::LLT<Matrix> factor;
  Vector whitened;  // the targets, solved against the factor

  [[nodiscard]] Index dimensions() const { return logs.size() - 2; }
  [[nodiscard]] Vector log_lengths() const { return logs.head(dimensions()); }
  [[nodiscard]] float signal() const { return std::exp(logs(dimensions())); }
  [[nodiscard]] float noise() const { return std::exp(logs(dimensions() + 1)); }

  [[nodiscard]] Matrix with_noise(Matrix covariance) const {
    covariance.diagonal().array() += noise() + least_noise * signal();
    return covariance;
  }

  // Of the log posterior.
  [[nodiscard]] Vector gradient(std::span<const Coordinates> data, const Vector& targets) const {
    const Matrix x = stack(data, log_lengths());
    const Array r = distances(x, x);
    const Matrix covariance = signal() * matern(r);
    const Matrix inverse = with_noise(covariance).llt().solve(Matrix::Identity(r.rows(), r.cols()));
    const Vector weights = inverse * targets;
    const Matrix misfit = weights * weights.transpose() - inverse;
    const Matrix slope = misfit.array() * (signal() * 5 / 3) * (1 + r) * (-r).exp();

    const Index d = dimensions();
    Vector gradient(logs.size());
    gradient.head(d) = x.array().square().matrix() * slope.rowwise().sum() -
                       ((x * slope).array() * x.array()).rowwise().sum().matrix();
    gradient.head(d).array() -=
        (log_lengths().array() - std::log(typical_length)) / (length_doubt * length_doubt);
    gradient(d) =
        (misfit.array() * covariance.array()).sum() / 2 - logs(d) / (signal_doubt * signal_doubt);
    gradient(d + 1) = misfit.trace() * noise() / 2 -
                      (logs(d + 1) - std::log(typical_noise)) / (noise_doubt * noise_doubt);
    return gradient;
  }
};

GaussianProcess::GaussianProcess(std::size_t dimensions) : state_(std::make_unique<State>()) {
  state_->logs = Vector::Constant(static_cast<Index>(dimensions) + 2, std::log(typical_length));
  state_->logs.tail(2) << 0, std::log(typical_noise);
}

GaussianProcess::~GaussianProcess() = default;

// Resilient propagation: only the gradient's signs count, so no step size needs tuning.
void GaussianProcess::adapt(std::span<const Coordinates> inputs, std::span<const double> targets,
                            int steps) {
  constexpr float first_stride = 0.15F;
  constexpr float longer = 1.2F;
  constexpr float shorter = 0.5F;
  constexpr float largest_log = 7;
  const Vector y = to_vector(targets);
  Eigen::ArrayXf strides = Eigen::ArrayXf::Constant(state_->logs.size(), first_stride);
  Eigen::ArrayXf previous = Eigen::ArrayXf::Zero(strides.size());
  for (int step = 0; step < steps; ++step) {
    const Vector gradient = state_->gradient(inputs, y);
    if (!gradient.allFinite()) return;
    const Eigen::ArrayXf signs = gradient.array().sign();
    strides = (signs * previous < 0).select(strides * shorter, strides * longer);
    state_->logs = (state_->logs.array() + signs * strides).min(largest_log).max(-largest_log);
    previous = signs;
  }
}

void GaussianProcess::condition(std::span<const Coordinates> inputs,
                                std::span<const double> targets) {
  auto& state = *state_;
  state.inputs = stack(inputs, state.log_lengths());
  state.factor.compute(
      state.with_noise(state.signal() * matern(distances(state.inputs, state.inputs))));
  const Index known = std::ssize(targets);
  state.whitened = Vector::Zero(state.inputs.cols());
  state.whitened.head(known) = state.factor.matrixLLT()
                                   .topLeftCorner(known, known)
                                   .triangularView<Eigen::Lower>()
                                   .solve(to_vector(targets));
}

std::vector<Prediction> GaussianProcess::predict(std::span<const Coordinates> inputs) const {
  const auto& state = *state_;
  Matrix cross =
      state.signal() * matern(distances(state.inputs, stack(inputs, state.log_lengths())));
  state.factor.matrixL().solveInPlace(cross);
  std::vector<Prediction> predictions;
  predictions.reserve(inputs.size());
  for (Index i = 0; i < cross.cols(); ++i) {
    const float variance = state.signal() - cross.col(i).squaredNorm();
    predictions.push_back({cross.col(i).dot(state.whitened), std::sqrt(std::max(variance, 1e-6F))});
  }
  return predictions;
}

}  // namespace tuner
