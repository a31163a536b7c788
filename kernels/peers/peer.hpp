// Other libraries, to measure against. They are loaded at run time, and any may be absent.
#pragma once

#include <functional>

#include "kernels/clblast/routines/call.hpp"
#include "tuner/backend/shared_library.hpp"
#include "tuner/job/executor.hpp"

namespace tuner::kernels::peers {

// One call in one library. The steps are an Executor's, and throw CandidateFailure.
class Peer {
 public:
  virtual ~Peer() = default;

  virtual void build(const std::string& /*mode*/) {}
  virtual void reset() {}
  virtual Sample run() = 0;
  virtual void collect() {}
  virtual void check() {}
};

// Column-major and without gaps, with alpha as in CLBlast's calls here, and beta = 0.
struct BlasCall {
  BlasCall(const Shape& call_shape, Precision of, const Backend& backend);

  Shape shape;
  std::string routine;  // axpy, dot, dotu, gemv or gemm
  Precision precision;
  int m, n, k;
  bool trans_a, trans_b;
  int lda, ldb;
  std::vector<std::byte> alpha, beta;
  std::unique_ptr<clblast::Call> data;  // its last operand is the output
};

// All libraries get the same data and the same check for a BLAS call. It is timed whole, on the
// host's clock, from a flushed cache.
class BlasPeer : public Peer {
 public:
  explicit BlasPeer(const BlasCall& call) : call_(call) {}

  void reset() override { call_.data->restore_outputs(); }
  void collect() final;
  void check() final;

 protected:
  // For a library with memory of its own: copies its output into the call's.
  virtual void return_output(const GuardedBuffer& /*to*/) {}

  [[nodiscard]] const BlasCall& blas_call() const { return call_; }

 private:
  const BlasCall& call_;
};

// A path is empty if there is no such library. If none is wanted, the usual ones are tried.
std::string cblas_path(const std::string& wanted);
std::string lapack_path(const std::string& wanted);
std::string curand_path(const Device& device);

// The library must be present.
std::unique_ptr<Peer> cblas_peer(const BlasCall& call, const std::string& path);
std::unique_ptr<Peer> cublas_peer(const BlasCall& call, const Device& device);
std::unique_ptr<Peer> lapack_peer(const Problem& problem, const std::string& path);
std::unique_ptr<Peer> cublas_solver_peer(const Problem& problem, const Device& device);
std::unique_ptr<Peer> curand_peer(const Problem& problem, const Device& device);
bool curand_has(const Problem& problem);

Sample on_host_clock(const std::function<void()>& call);

}  // namespace tuner::kernels::peers
