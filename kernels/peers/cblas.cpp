#include <fmt/core.h>

#include <cstring>

#include "kernels/peers/peer.hpp"

namespace tuner::kernels::peers {
namespace {

constexpr int column_major = 102;
constexpr std::size_t cache_line = 64;

int transpose(bool is_transposed) { return is_transposed ? 112 : 111; }

class Cblas final : public Peer {
 public:
  explicit Cblas(SharedLibrary library) : library_(std::move(library)) {}

  [[nodiscard]] std::string path() const override { return library_.path(); }

  void load(const std::vector<std::span<const std::byte>>& operands) override {
    storage_.clear();
    operands_.clear();
    for (const auto& operand : operands) {
      auto& lines = storage_.emplace_back(operand.size() / cache_line + 1);
      operands_.push_back(std::memcpy(lines.data(), operand.data(), operand.size()));
    }
    output_bytes_ = operands.back().size();
  }

  void flush_cache() override {
    ballast_.resize(cpu_flush_bytes() / cache_line);
    for (auto& line : ballast_) ++line.bytes[0];
  }

  std::function<void()> bind(const BlasCall& call) override {
    if (is_complex(call.precision))
      return bind_with<const void*>(call, call.alpha.data(), call.beta.data());
    if (call.precision == Precision::f64)
      return bind_with(call, *reinterpret_cast<const double*>(call.alpha.data()), 0.0);
    return bind_with(call, *reinterpret_cast<const float*>(call.alpha.data()), 0.0F);
  }

  std::vector<std::byte> output() override {
    const auto* first = static_cast<const std::byte*>(operands_.back());
    return {first, first + output_bytes_};
  }

 private:
  struct alignas(cache_line) Line {
    std::array<char, cache_line> bytes;
  };

  template <typename Scalar>
  std::function<void()> bind_with(const BlasCall& call, Scalar alpha, Scalar beta) {
    const auto name = fmt::format("cblas_{}{}", letter(call.precision), call.routine);
    void* const first = operands_[0];
    void* const second = operands_[1];
    void* const out = operands_.back();
    if (call.routine == "axpy") return library_.bind<void>(name, call.n, alpha, first, 1, out, 1);
    if (call.routine == "gemv") {
      return library_.bind<void>(name, column_major, transpose(call.trans_a), call.m, call.n, alpha,
                                 first, call.lda, second, 1, beta, out, 1);
    }
    if (call.routine == "gemm") {
      return library_.bind<void>(name, column_major, transpose(call.trans_a),
                                 transpose(call.trans_b), call.m, call.n, call.k, alpha, first,
                                 call.lda, second, call.ldb, beta, out, call.m);
    }
    if constexpr (std::is_pointer_v<Scalar>) {
      return library_.bind<void>(name + "_sub", call.n, first, 1, second, 1, out);
    } else {
      return [out, dot = library_.bind<Scalar>(name, call.n, first, 1, second, 1)] {
        *static_cast<Scalar*>(out) = dot();
      };
    }
  }

  SharedLibrary library_;
  std::vector<std::vector<Line>> storage_;
  std::vector<void*> operands_;
  std::size_t output_bytes_ = 0;
  std::vector<Line> ballast_;
};

}  // namespace

std::unique_ptr<Peer> open_cblas(const std::string& path) {
  const std::vector<std::string> usual{"libopenblas.so.0", "libmkl_rt.so", "libblis.so.4",
                                       "libcblas.so.3", "libblas.so.3"};
  SharedLibrary library(path.empty() ? usual : std::vector{path}, "cblas_sgemm");
  return library ? std::make_unique<Cblas>(std::move(library)) : nullptr;
}

}  // namespace tuner::kernels::peers
