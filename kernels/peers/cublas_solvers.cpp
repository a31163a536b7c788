// cuBLAS's batched solvers, which take a list of the matrices' addresses.
#include "kernels/native/solvers/batch.hpp"
#include "kernels/peers/cuda.hpp"

namespace tuner::kernels::peers {
namespace {

using native::Solver;

class CublasSolver final : public Peer {
 public:
  CublasSolver(const Problem& problem, const CublasHandle& blas)
      : blas_(blas),
        call_(problem.kernel, problem.arguments, problem.precision),
        inputs_(native::make_inputs(call_)),
        whole_(native::repeated(call_, inputs_)),
        given_(blas.driver, whole_.matrices),
        matrices_(blas.driver, whole_.matrices.size()),
        extras_(blas.driver, whole_.extras),
        info_(blas.driver, std::as_bytes(std::span(whole_.info))),
        listed_(list_of(matrices_, call_.matrix_bytes())),
        also_listed_(call_.solver == Solver::getri ? list_of(given_, call_.matrix_bytes())
                                                   : list_of(extras_, call_.extra_bytes())) {}

  Sample run() override {
    const auto launch = bind();
    const auto finish = checked(blas_.driver, "cuCtxSynchronize");
    call(blas_.driver, "cuMemcpyDtoD_v2", matrices_.address(), given_.address(), given_.size());
    finish();
    return on_host_clock([&] {
      launch();
      finish();
    });
  }

  void check() override {
    matrices_.read(whole_.matrices);
    extras_.read(whole_.extras);
    info_.read(std::as_writable_bytes(std::span(whole_.info)));
    if (const auto fault = native::judge(call_, inputs_, whole_, native::Conventions::any))
      throw CandidateFailure(Status::wrong_result, *fault);
  }

 private:
  [[nodiscard]] CudaBuffer list_of(const CudaBuffer& buffer, std::size_t each) const {
    std::vector<std::byte*> addresses;
    for (std::size_t i = 0; i < call_.batch; ++i) addresses.push_back(buffer.address() + i * each);
    return {blas_.driver, std::as_bytes(std::span(addresses))};
  }

  // Its getri does not work in place.
  std::function<void()> bind() {
    const auto routine = [&](const char* name, auto... arguments) {
      return checked(blas_.library, CublasHandle::name(call_.precision, name), blas_.handle,
                     arguments..., static_cast<int>(call_.batch));
    };
    const auto m = static_cast<int>(call_.m);
    const auto n = static_cast<int>(call_.n);
    auto* const pivots = call_.pivots ? extras_.address() : nullptr;
    if (call_.solver == Solver::getrf)
      return routine("getrfBatched", n, listed_.address(), m, pivots, info_.address());
    if (call_.solver == Solver::getri) {
      return routine("getriBatched", n, also_listed_.address(), m, pivots, listed_.address(), m,
                     info_.address());
    }
    return routine("geqrfBatched", m, n, listed_.address(), m, also_listed_.address(), &complaint_);
  }

  const CublasHandle& blas_;
  native::SolverCall call_;
  native::Batch inputs_;
  native::Batch whole_;
  CudaBuffer given_, matrices_, extras_, info_, listed_, also_listed_;
  int complaint_ = 0;
};

}  // namespace

std::unique_ptr<Peer> cublas_solver_peer(const Problem& problem, const Device& device) {
  return std::make_unique<CublasSolver>(problem, *cublas_handle(device));
}

}  // namespace tuner::kernels::peers
