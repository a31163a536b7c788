// A row of calls.csv: routine, precision, layout, trans_a, trans_b, m, n and k.
#pragma once

#include <dlfcn.h>

#include <array>
#include <chrono>
#include <functional>
#include <sstream>

#include "tools/dev/bench/cublas.hpp"
#include "tools/dev/bench/outside.hpp"

namespace bench {

using Steady = std::chrono::steady_clock;

// The library's own function, whatever is preloaded.
template <typename Function>
Function direct(Function linked) {
  Dl_info symbol{};
  dladdr(reinterpret_cast<void*>(linked), &symbol);
  return reinterpret_cast<Function>(dlsym(dlopen("libclblast.so.1", RTLD_LAZY), symbol.dli_sname));
}

// Its inputs are small whole numbers, so that sums are exact in any order.
class Call {
 public:
  Call(const cl::CommandQueue& queue, const std::string& row) : queue_(queue) {
    std::istringstream cells(row);
    for (auto& cell : cells_) std::getline(cells, cell, ',');
    const auto size = [&](std::size_t i) {
      return std::max(1UL, std::strtoul(cells_.at(i).c_str(), nullptr, 10));
    };
    std::tie(m_, n_, k_) = std::tuple(size(5), size(6), size(7));
    const bool is_gemm = cells_[0] == "gemm";
    a_ = filled(is_gemm ? m_ * k_ : m_ * n_);
    b_ = filled(is_gemm ? k_ * n_ : std::max(m_, n_));
    c_ = filled(outputs_ = is_gemm ? m_ * n_ : std::max(m_, n_));
  }

  double time_ms(bool as_linked) {
    const auto began = Steady::now();
    require(enqueue([&](auto function) {
      static const auto own = direct(function);
      return as_linked ? function : own;
    }));
    queue_.finish();
    return std::chrono::duration<double, std::milli>(Steady::now() - began).count();
  }

  std::vector<float> result(bool as_linked) {
    std::vector<float> values(outputs_);
    cl::copy(queue_, values.begin(), values.end(), c_);
    time_ms(as_linked);
    cl::copy(queue_, c_, values.begin(), values.end());
    return values;
  }

  // The same Gemm or Gemv in a CBLAS library, on copies of the inputs. It writes to `output`.
  [[nodiscard]] std::function<void()> in_cblas(void* library, std::vector<float>& output) const {
    const auto call = [function = dlsym(library, ("cblas_s" + cells_[0]).c_str())](auto... given) {
      reinterpret_cast<void (*)(decltype(given)...)>(function)(given...);
    };
    const auto whole = [](auto number) { return static_cast<int>(number); };
    output.assign(outputs_, 0);
    return [=, this, a = copy(a_), b = copy(b_), c = output.data()] {
      if (cells_[0] == "gemv") {
        call(whole(layout()), whole(option(3)), whole(m_), whole(n_), 1.0F, a.data(), whole(ldc()),
             b.data(), 1, 0.0F, c, 1);
      } else {
        call(whole(layout()), whole(option(3)), whole(option(4)), whole(m_), whole(n_), whole(k_),
             1.0F, a.data(), whole(lda()), b.data(), whole(ldb()), 0.0F, c, whole(ldc()));
      }
    };
  }

  // The same for cuBLAS, which takes a row-major call as its transpose. The function only enqueues.
  [[nodiscard]] std::function<void()> in_cublas(const Cublas& cublas,
                                                Cublas::Buffer& output) const {
    output = cublas.upload(std::vector<float>(outputs_));
    return [&cublas, a = cublas.upload(copy(a_)), b = cublas.upload(copy(b_)), c = output,
            m = static_cast<int>(by_rows() ? n_ : m_), n = static_cast<int>(by_rows() ? m_ : n_),
            k = static_cast<int>(k_), trans_a = cells_[3] == "T", trans_b = cells_[4] == "T",
            is_gemv = cells_[0] == "gemv", swaps = by_rows()] {
      if (is_gemv) return cublas.gemv(trans_a != swaps, m, n, a, b, c);
      swaps ? cublas.gemm(trans_b, trans_a, m, n, k, b, a, c)
            : cublas.gemm(trans_a, trans_b, m, n, k, a, b, c);
    };
  }

  // As Cublas::device_ms, for the call as linked. The queue must have profiling.
  double device_ms(int calls) {
    const auto as_linked = [](auto function) { return function; };
    cl::Event start;
    cl::Event end;
    require(enqueue(as_linked));
    queue_.enqueueMarkerWithWaitList(nullptr, &start);
    for (int i = 0; i < calls; ++i) require(enqueue(as_linked));
    queue_.enqueueMarkerWithWaitList(nullptr, &end);
    queue_.finish();
    return static_cast<double>(end.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                               start.getProfilingInfo<CL_PROFILING_COMMAND_END>()) /
           1e6 / calls;
  }

 private:
  [[nodiscard]] std::vector<float> copy(const cl::Buffer& buffer) const {
    std::vector<float> values(buffer.getInfo<CL_MEM_SIZE>() / sizeof(float));
    cl::copy(queue_, buffer, values.begin(), values.end());
    return values;
  }

  [[nodiscard]] bool by_rows() const { return cells_[2] == "row"; }
  [[nodiscard]] clblast::Layout layout() const {
    return by_rows() ? clblast::Layout::kRowMajor : clblast::Layout::kColMajor;
  }
  [[nodiscard]] clblast::Transpose option(std::size_t cell) const {
    return cells_.at(cell) == "T" ? clblast::Transpose::kYes : clblast::Transpose::kNo;
  }
  [[nodiscard]] std::size_t lda() const { return by_rows() == (cells_[3] == "T") ? m_ : k_; }
  [[nodiscard]] std::size_t ldb() const { return by_rows() == (cells_[4] == "T") ? k_ : n_; }
  [[nodiscard]] std::size_t ldc() const { return by_rows() ? n_ : m_; }  // and Gemv's lda

  [[nodiscard]] cl::Buffer filled(std::size_t count) {
    std::vector<float> values(count);
    std::ranges::generate(values, [&] { return static_cast<float>(random_() % 3) - 1; });
    return {queue_, values.begin(), values.end(), false};
  }

  clblast::StatusCode enqueue(const auto& pick) {
    auto* queue = &queue_();
    if (cells_[0] == "axpy")
      return pick(&clblast::Axpy<float>)(n_, 1, a_(), 0, 1, c_(), 0, 1, queue, nullptr);
    if (cells_[0] == "dot")
      return pick(&clblast::Dot<float>)(n_, c_(), 0, a_(), 0, 1, b_(), 0, 1, queue, nullptr);
    if (cells_[0] == "gemv") {
      return pick(&clblast::Gemv<float>)(layout(), option(3), m_, n_, 1, a_(), 0, ldc(), b_(), 0, 1,
                                         0, c_(), 0, 1, queue, nullptr);
    }
    return pick(&clblast::Gemm<float>)(layout(), option(3), option(4), m_, n_, k_, 1, a_(), 0,
                                       lda(), b_(), 0, ldb(), 0, c_(), 0, ldc(), queue, nullptr,
                                       nullptr);
  }

  cl::CommandQueue queue_;
  std::array<std::string, 8> cells_;
  std::minstd_rand random_;
  std::size_t m_ = 0;
  std::size_t n_ = 0;
  std::size_t k_ = 0;
  std::size_t outputs_ = 0;
  cl::Buffer a_;
  cl::Buffer b_;
  cl::Buffer c_;
};

}  // namespace bench
