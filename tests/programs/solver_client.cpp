// A benchmark client in the manner of rocsolver-bench, which factorises on the host. SOLVER_FAULT
// names a function and what it does instead: "getrf_npvt hangs", "… fails" or "… babbles".
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <complex>
#include <cstdlib>
#include <iostream>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace {

template <typename T>
struct Matrix {
  explicit Matrix(std::size_t order) : n(order), values(n * n) {
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = T(static_cast<float>(i * 7 % 11) / 11);
    for (std::size_t i = 0; i < n; ++i) (*this)(i, i) += T(static_cast<float>(n));
  }
  T& operator()(std::size_t row, std::size_t column) { return values[column * n + row]; }

  std::size_t n;
  std::vector<T> values;
};

// Each returns log |det A|, which all must agree on.
template <typename T>
double lu(Matrix<T> a, bool pivots) {
  double log_determinant = 0;
  for (std::size_t k = 0; k < a.n; ++k) {
    for (std::size_t i = k + 1; pivots && i < a.n; ++i) {
      if (std::abs(a(i, k)) <= std::abs(a(k, k))) continue;
      for (std::size_t j = 0; j < a.n; ++j) std::swap(a(i, j), a(k, j));
    }
    log_determinant += std::log(std::abs(a(k, k)));
    for (std::size_t i = k + 1; i < a.n; ++i) {
      a(i, k) /= a(k, k);
      for (std::size_t j = k + 1; j < a.n; ++j) a(i, j) -= a(i, k) * a(k, j);
    }
  }
  return log_determinant;
}

template <typename T>
double inverse(Matrix<T> a) {
  for (std::size_t k = 0; k < a.n; ++k) {
    const T pivot = std::exchange(a(k, k), T(1));
    for (std::size_t j = 0; j < a.n; ++j) a(k, j) /= pivot;
    for (std::size_t i = 0; i < a.n; ++i) {
      if (i == k) continue;
      const T factor = std::exchange(a(i, k), T(0));
      for (std::size_t j = 0; j < a.n; ++j) a(i, j) -= factor * a(k, j);
    }
  }
  return -lu(a, true);
}

// By Gram and Schmidt. The entries have no imaginary parts, so nothing is conjugated.
template <typename T>
double qr(Matrix<T> a) {
  const auto dot = [&](std::size_t left, std::size_t right) {
    T sum = 0;
    for (std::size_t i = 0; i < a.n; ++i) sum += a(i, left) * a(i, right);
    return sum;
  };
  double log_determinant = 0;
  for (std::size_t k = 0; k < a.n; ++k) {
    log_determinant += std::log(std::abs(dot(k, k))) / 2;
    for (std::size_t j = k + 1; j < a.n; ++j) {
      const T share = dot(k, j) / dot(k, k);
      for (std::size_t i = 0; i < a.n; ++i) a(i, j) -= share * a(i, k);
    }
  }
  return log_determinant;
}

template <typename T>
double solve(const std::string& function, std::size_t n) {
  if (function.starts_with("getrf"))
    return lu(Matrix<T>(n), function.find("npvt") == std::string::npos);
  return function.starts_with("getri") ? inverse(Matrix<T>(n)) : qr(Matrix<T>(n));
}

void block(const std::string& title, const std::string& names, const std::string& values) {
  std::cout << "\n=========\n" << title << "\n=========\n" << names << "\n" << values << "\n";
}

}  // namespace

int main(int count, char** words) {
  std::map<std::string, std::string> flags;
  for (int i = 1; i + 1 < count; i += 2) flags[words[i]] = words[i + 1];
  const auto function = flags.at("-f");
  const char* variable = std::getenv("SOLVER_FAULT");
  const std::string fault = variable != nullptr ? variable : "";
  if (fault == function + " hangs") pause();
  if (fault == function + " babbles") return std::cout << "Results: none\n", 0;
  if (fault == function + " fails") return std::cerr << "the matrix is sad\n", 3;

  const std::string letter = function.starts_with("getri") ? "n" : "m";
  const auto size = flags.at("-" + letter);
  const bool is_batched = function.ends_with("batched");
  const int calls = std::stoi(flags.at("--iters"));
  const int batch = is_batched ? std::stoi(flags.at("--batch_count")) : 1;
  const std::map<std::string, double (*)(const std::string&, std::size_t)> solvers{
      {"s", solve<float>},
      {"d", solve<double>},
      {"c", solve<std::complex<float>>},
      {"z", solve<std::complex<double>>}};
  double log_determinant = 0;
  const auto began = std::chrono::steady_clock::now();
  for (int i = 0; i < calls * batch; ++i)
    log_determinant = solvers.at(flags.at("-r"))(function, std::stoul(size));
  const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - began;

  const bool pivots = function.find("npvt") == std::string::npos;
  std::cout << "A client on the host\n";
  block(
      "Arguments:", letter + "  lda" + (pivots ? " strideP" : "") + (is_batched ? " batch_c" : ""),
      size + "  " + size + (pivots ? " " + size : "") +
          (is_batched ? " " + std::to_string(batch) : ""));
  block("Results:", std::string("gpu_time_us log_det") + (pivots ? "" : " note"),
        std::to_string(took.count() / calls) + " " + std::to_string(log_determinant) +
            (pivots ? "" : " =1,2"));
}
