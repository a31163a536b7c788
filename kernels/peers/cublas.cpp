// cuBLAS's default math mode uses no TF32.
#include "kernels/peers/cuda.hpp"

namespace tuner::kernels::peers {
namespace {

constexpr int scalars_on_host = 0;
constexpr int scalars_on_device = 1;

class Cublas final : public Peer {
 public:
  explicit Cublas(const CublasHandle& blas)
      : driver_(blas.driver),
        blas_(blas.library),
        handle_(blas.handle),
        ballast_(driver_, gpu_flush_bytes) {}

  [[nodiscard]] std::string path() const override { return blas_.path(); }

  void load(const std::vector<std::span<const std::byte>>& operands) override {
    operands_.clear();
    for (const auto& operand : operands) operands_.emplace_back(driver_, operand);
  }

  void flush_cache() override {
    call(driver_, "cuMemsetD8_v2", ballast_.address(), static_cast<unsigned char>(1),
         gpu_flush_bytes);
    call(driver_, "cuCtxSynchronize");
  }

  std::function<void()> bind(const BlasCall& with) override {
    const auto name = CublasHandle::name(with.precision, with.routine + "_v2");
    const bool is_dot = with.routine.starts_with("dot");  // whose result stays there, as CLBlast's
    call(blas_, "cublasSetPointerMode_v2", handle_, is_dot ? scalars_on_device : scalars_on_host);
    const int trans_a = with.trans_a ? 1 : 0;
    void* const first = operands_[0].address();
    void* const second = operands_[1].address();
    void* const out = operands_.back().address();
    std::function<void()> launch;
    if (is_dot) {
      launch = checked(blas_, name, handle_, with.n, first, 1, second, 1, out);
    } else if (with.routine == "axpy") {
      launch = checked(blas_, name, handle_, with.n, with.alpha.data(), first, 1, out, 1);
    } else if (with.routine == "gemv") {
      launch = checked(blas_, name, handle_, trans_a, with.m, with.n, with.alpha.data(), first,
                       with.lda, second, 1, with.beta.data(), out, 1);
    } else {
      launch = checked(blas_, name, handle_, trans_a, with.trans_b ? 1 : 0, with.m, with.n, with.k,
                       with.alpha.data(), first, with.lda, second, with.ldb, with.beta.data(), out,
                       with.m);
    }
    return [launch, finish = checked(driver_, "cuCtxSynchronize")] {
      launch();
      finish();
    };
  }

  std::vector<std::byte> output() override {
    std::vector<std::byte> bytes(operands_.back().size());
    operands_.back().read(bytes);
    return bytes;
  }

 private:
  const SharedLibrary& driver_;
  const SharedLibrary& blas_;
  void* handle_;
  CudaBuffer ballast_;
  std::vector<CudaBuffer> operands_;
};

}  // namespace

std::unique_ptr<Peer> open_cublas(cl_device_id device) {
  const auto* blas = cublas_handle(device);
  return blas != nullptr ? std::make_unique<Cublas>(*blas) : nullptr;
}

}  // namespace tuner::kernels::peers
