// The host's LAPACK, called for one matrix after the other.
#include <fmt/core.h>

#include "kernels/native/solvers/batch.hpp"
#include "kernels/peers/peer.hpp"

namespace tuner::kernels::peers {
namespace {

using native::Solver;

constexpr int work_columns = 64;  // the widest block that LAPACK's routines take

SharedLibrary open_lapack(const std::string& path) {
  const std::vector<std::string> usual{"libopenblas.so.0", "libmkl_rt.so", "liblapack.so.3"};
  return {path.empty() ? usual : std::vector{path}, "sgetrf_"};
}

class Lapack final : public Peer {
 public:
  Lapack(const Problem& problem, const std::string& path)
      : call_(problem.kernel, problem.arguments, problem.precision),
        inputs_(native::make_inputs(call_)),
        m_(static_cast<int>(call_.m)),
        n_(static_cast<int>(call_.n)),
        work_size_(n_ * work_columns),
        work_(call_.n * work_columns * element_bytes(call_.precision)),
        library_(open_lapack(path)),
        name_(fmt::format("{}{}_", letter(call_.precision), problem.kernel.substr(0, 5))) {}

  Sample run() override {
    outputs_ = {};
    outputs_ = native::repeated(call_, inputs_);
    std::vector<std::function<void()>> calls;
    for (std::size_t i = 0; i < call_.batch; ++i) calls.push_back(bind(i));
    return on_host_clock([&] {
      for (const auto& call : calls) call();
    });
  }

  void check() override {
    if (const auto fault = native::judge(call_, inputs_, outputs_, native::Conventions::lapacks))
      throw CandidateFailure(Status::wrong_result, *fault);
  }

 private:
  std::function<void()> bind(std::size_t index) {
    auto* const a = &outputs_.matrices[index * call_.matrix_bytes()];
    auto* const extras = &outputs_.extras[index * call_.extra_bytes()];
    auto* const info = &outputs_.info[index];
    if (call_.solver == Solver::getrf)
      return library_.bind<void>(name_, &m_, &n_, a, &m_, extras, info);
    if (call_.solver == Solver::getri)
      return library_.bind<void>(name_, &n_, a, &m_, extras, work_.data(), &work_size_, info);
    return library_.bind<void>(name_, &m_, &n_, a, &m_, extras, work_.data(), &work_size_, info);
  }

  native::SolverCall call_;
  native::Batch inputs_;
  native::Batch outputs_;
  int m_, n_, work_size_;
  std::vector<std::byte> work_;
  SharedLibrary library_;
  std::string name_;
};

}  // namespace

std::string lapack_path(const std::string& wanted) { return open_lapack(wanted).path(); }

std::unique_ptr<Peer> lapack_peer(const Problem& problem, const std::string& path) {
  return std::make_unique<Lapack>(problem, path);
}

}  // namespace tuner::kernels::peers
