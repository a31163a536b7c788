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

// Log-normal priors. That of the lengths is tight, so that a parameter which has not mattered so
// far is still explored.
constexpr float length_doubt = 0.35F;
constexpr float signal_doubt = 1.0F;
constexpr float typical_noise = 0.03F;
constexpr float noise_doubt = 1.5F;

// Keeps the covariance positive definite in single precision.
constexpr float least_noise = 1e-3F;

// sqrt(5) times the distances between the columns of a and of b.
Array distances(const Matrix& a, const Matrix& b) {
  Matrix squares = -2 * a.transpose() * b;
  squares.colwise() += a.colwise().squaredNorm().transpose();
  squares.rowwise() += b.colwise().squaredNorm();
  return (5 * squares.array().max(0)).sqrt();
}

}  // namespace

struct GaussianProcess::Kernel {
  Vector logs;  // of the length scales, then of the signal's and the noise's variance
  Vector prior;
  Vector doubts;

  [[nodiscard]] Index dimensions() const { return logs.size() - 2; }
  [[nodiscard]] float signal() const { return std::exp(logs(dimensions())); }
  [[nodiscard]] float noise() const {
    return std::exp(logs(dimensions() + 1)) + least_noise * signal();
  }

  // One column per input, in units of the length scales.
  [[nodiscard]] Matrix scaled(std::span<const Coordinates> inputs) const {
    Matrix stacked(dimensions(), std::ssize(inputs));
    for (Index i = 0; i < stacked.cols(); ++i) {
      stacked.col(i) = Vector::Map(inputs[static_cast<std::size_t>(i)].data(), stacked.rows());
    }
    return stacked.array().colwise() * (-logs.head(dimensions())).array().exp();
  }

  [[nodiscard]] Matrix covariance(const Array& r) const {
    return signal() * (1 + r + r.square() / 3) * (-r).exp();
  }

  [[nodiscard]] Eigen::LLT<Matrix> factorise(Matrix covariance) const {
    covariance.diagonal().array() += noise();
    return covariance.llt();
  }

  // Of the log posterior.
  [[nodiscard]] Vector gradient(std::span<const Coordinates> inputs, const Vector& targets) const {
    const Matrix x = scaled(inputs);
    const Array r = distances(x, x);
    const Matrix clean = covariance(r);
    const Matrix inverse = factorise(clean).solve(Matrix::Identity(r.rows(), r.cols()));
    const Vector weights = inverse * targets;
    const Matrix misfit = weights * weights.transpose() - inverse;
    const Matrix slope = misfit.array() * (signal() * 5 / 3) * (1 + r) * (-r).exp();

    Vector likelihood(logs.size());
    likelihood << x.array().square().matrix() * slope.rowwise().sum() -
                      ((x * slope).array() * x.array()).rowwise().sum().matrix(),
        (misfit.array() * clean.array()).sum() / 2,
        misfit.trace() * std::exp(logs(dimensions() + 1)) / 2;
    return likelihood.array() - (logs - prior).array() / doubts.array().square();
  }
};

// The matrices have columns for the inputs to come; `count` of them are in use.
struct GaussianProcess::Posterior {
  Kernel kernel;  // as it was at the restart
  Index count = 0;
  Matrix inputs;
  Matrix factor;  // lower Cholesky factor of the inputs' covariance
  Matrix candidates;
  Matrix whitened;  // a row per candidate: its covariance with the inputs, solved against `factor`
  Vector variances;

  [[nodiscard]] Matrix whiten(const Matrix& points) const {
    Matrix cross = kernel.covariance(distances(inputs.leftCols(count), points));
    factor.topLeftCorner(count, count).triangularView<Eigen::Lower>().solveInPlace(cross);
    return cross;
  }
};

GaussianProcess::GaussianProcess(const std::vector<float>& typical_lengths)
    : kernel_(std::make_unique<Kernel>()), posterior_(std::make_unique<Posterior>()) {
  const auto dimensions = std::ssize(typical_lengths);
  kernel_->prior.resize(dimensions + 2);
  kernel_->prior << Vector::Map(typical_lengths.data(), dimensions).array().log(), 0,
      std::log(typical_noise);
  kernel_->doubts.resize(dimensions + 2);
  kernel_->doubts << Vector::Constant(dimensions, length_doubt), signal_doubt, noise_doubt;
  kernel_->logs = kernel_->prior;
}

GaussianProcess::~GaussianProcess() = default;

// Resilient propagation: only the gradient's signs count, so no step size needs tuning.
void GaussianProcess::adapt(std::span<const Coordinates> inputs, std::span<const double> targets,
                            int steps) {
  constexpr float first_stride = 0.15F;
  constexpr float longer = 1.2F;
  constexpr float shorter = 0.5F;
  const Vector y = Eigen::VectorXd::Map(targets.data(), std::ssize(targets)).cast<float>();
  Eigen::ArrayXf strides = Eigen::ArrayXf::Constant(kernel_->logs.size(), first_stride);
  Eigen::ArrayXf previous = Eigen::ArrayXf::Zero(strides.size());
  for (int step = 0; step < steps; ++step) {
    const Vector gradient = kernel_->gradient(inputs, y);
    if (!gradient.allFinite()) return;
    const Eigen::ArrayXf signs = gradient.array().sign();
    strides = (signs * previous < 0).select(strides * shorter, strides * longer);
    kernel_->logs.array() += signs * strides;
    previous = signs;
  }
}

void GaussianProcess::restart(std::span<const Coordinates> inputs, std::size_t room) {
  const Index count = std::ssize(inputs);
  const Index capacity = count + static_cast<Index>(room);
  const Matrix x = kernel_->scaled(inputs);
  *posterior_ = {.kernel = *kernel_,
                 .count = count,
                 .inputs = Matrix(x.rows(), capacity),
                 .factor = Matrix::Zero(capacity, capacity),
                 .candidates = Matrix(x.rows(), 0),
                 .whitened = Matrix(0, capacity)};
  posterior_->inputs.leftCols(count) = x;
  posterior_->factor.topLeftCorner(count, count) =
      kernel_->factorise(kernel_->covariance(distances(x, x))).matrixL();
}

bool GaussianProcess::has_room() const { return posterior_->count < posterior_->inputs.cols(); }

void GaussianProcess::add_input(const Coordinates& input) {
  auto& [kernel, count, inputs, factor, candidates, whitened, variances] = *posterior_;
  const Matrix x = kernel.scaled({&input, 1});
  const Vector row = posterior_->whiten(x);
  const float pivot =
      std::sqrt(std::max(kernel.signal() - row.squaredNorm(), 0.0F) + kernel.noise());
  inputs.col(count) = x;
  factor.row(count).head(count) = row;
  factor(count, count) = pivot;
  whitened.col(count) =
      (kernel.covariance(distances(candidates, x)) - whitened.leftCols(count) * row) / pivot;
  variances -= whitened.col(count).cwiseAbs2();
  ++count;
}

void GaussianProcess::add_candidates(std::span<const Coordinates> more) {
  if (more.empty()) return;
  auto& [kernel, count, inputs, factor, candidates, whitened, variances] = *posterior_;
  const Index added = std::ssize(more);
  const Index total = candidates.cols() + added;
  candidates.conservativeResize(Eigen::NoChange, total);
  whitened.conservativeResize(total, Eigen::NoChange);
  variances.conservativeResize(total);
  candidates.rightCols(added) = kernel.scaled(more);
  const Matrix cross = posterior_->whiten(candidates.rightCols(added));
  whitened.bottomLeftCorner(added, count) = cross.transpose();
  variances.tail(added) = kernel.signal() - cross.colwise().squaredNorm().array();
}

std::vector<Prediction> GaussianProcess::predict(
    std::span<const std::optional<double>> targets) const {
  const auto& posterior = *posterior_;
  Vector surprises = Vector::Zero(posterior.count);
  for (Index i = 0; i < posterior.count; ++i) {
    if (const auto& target = targets[static_cast<std::size_t>(i)]) {
      const float expected = posterior.factor.row(i).head(i).dot(surprises.head(i));
      surprises(i) = (static_cast<float>(*target) - expected) / posterior.factor(i, i);
    }
  }
  const Vector means = posterior.whitened.leftCols(posterior.count) * surprises;
  std::vector<Prediction> predictions;
  predictions.reserve(static_cast<std::size_t>(means.size()));
  for (Index i = 0; i < means.size(); ++i) {
    predictions.push_back(
        {means(i), std::sqrt(std::max(posterior.variances(i), 0.0F) + posterior.kernel.noise())});
  }
  return predictions;
}

}  // namespace tuner
