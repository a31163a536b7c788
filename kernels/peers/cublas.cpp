// cuBLAS's default math mode uses no TF32.
#include "kernels/peers/cuda.hpp"

namespace tuner::kernels::peers {
namespace {

constexpr int scalars_on_host = 0;
constexpr int scalars_on_device = 1;

class Cublas final : public BlasPeer {
 public:
  Cublas(const BlasCall& with, const CublasHandle& blas)
      : BlasPeer(with),
        driver_(blas.driver),
        blas_(blas.library),
        handle_(blas.handle),
        ballast_(driver_, gpu_flush_bytes) {}

  void reset() override {
    BlasPeer::reset();
    operands_.clear();
    for (const auto& operand : blas_call().data->operands)
      operands_.emplace_back(driver_, operand.original);
  }

  Sample run() override {
    const auto bound = bind(blas_call());
    call(driver_, "cuMemsetD8_v2", ballast_.address(), static_cast<unsigned char>(1),
         gpu_flush_bytes);
    call(driver_, "cuCtxSynchronize");
    return on_host_clock(bound);
  }

 private:
  std::function<void()> bind(const BlasCall& with) {
    const auto name = CublasHandle::name(with.precision, with.routine + "_v2");
    // A dot product's result stays on the device, as it does in CLBlast.
    const bool is_dot = with.routine.starts_with("dot");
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

  void return_output(const GuardedBuffer& to) override {
    std::vector<std::byte> bytes(operands_.back().size());
    operands_.back().read(bytes);
    to.write(0, bytes);
  }

  const SharedLibrary& driver_;
  const SharedLibrary& blas_;
  void* handle_;
  CudaBuffer ballast_;
  std::vector<CudaBuffer> operands_;
};

}  // namespace

std::unique_ptr<Peer> cublas_peer(const BlasCall& call, const Device& device) {
  return std::make_unique<Cublas>(call, *cublas_handle(device));
}

}  // namespace tuner::kernels::peers
