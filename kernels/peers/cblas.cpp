#include <fmt/core.h>

#include <cstring>

#include "kernels/peers/peer.hpp"

namespace tuner::kernels::peers {
namespace {

constexpr int column_major = 102;
constexpr std::size_t cache_line = 64;

int transpose(bool is_transposed) { return is_transposed ? 112 : 111; }

SharedLibrary open_cblas(const std::string& path) {
  const std::vector<std::string> usual{"libopenblas.so.0", "libmkl_rt.so", "libblis.so.4",
                                       "libcblas.so.3", "libblas.so.3"};
  return {path.empty() ? usual : std::vector{path}, "cblas_sgemm"};
}

class Cblas final : public BlasPeer {
 public:
  Cblas(const BlasCall& call, const std::string& path)
      : BlasPeer(call), library_(open_cblas(path)) {}

  void reset() override {
    BlasPeer::reset();
    operands_.clear();
    for (const auto& operand : blas_call().data->operands) {
      auto& lines = operands_.emplace_back(operand.original.size() / cache_line + 1);
      std::memcpy(lines.data(), operand.original.data(), operand.original.size());
    }
  }

  Sample run() override {
    const auto bound = bind(blas_call());
    static std::vector<Line> ballast(cpu_flush_bytes() / cache_line);
    for (auto& line : ballast) ++line.bytes[0];
    return on_host_clock(bound);
  }

 private:
  struct alignas(cache_line) Line {
    std::array<char, cache_line> bytes;
  };

  void return_output(const GuardedBuffer& to) override {
    to.write(0, std::as_bytes(std::span(operands_.back())).first(to.size()));
  }

  std::function<void()> bind(const BlasCall& call) {
    if (is_complex(call.precision))
      return bind_with<const void*>(call, call.alpha.data(), call.beta.data());
    if (call.precision == Precision::f64)
      return bind_with(call, *reinterpret_cast<const double*>(call.alpha.data()), 0.0);
    return bind_with(call, *reinterpret_cast<const float*>(call.alpha.data()), 0.0F);
  }

  template <typename Scalar>
  std::function<void()> bind_with(const BlasCall& call, Scalar alpha, Scalar beta) {
    const auto name = fmt::format("cblas_{}{}", letter(call.precision), call.routine);
    void* const first = operands_[0].data();
    void* const second = operands_[1].data();
    void* const out = operands_.back().data();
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
  std::vector<std::vector<Line>> operands_;
};

}  // namespace

std::string cblas_path(const std::string& wanted) { return open_cblas(wanted).path(); }

std::unique_ptr<Peer> cblas_peer(const BlasCall& call, const std::string& path) {
  return std::make_unique<Cblas>(call, path);
}

}  // namespace tuner::kernels::peers
