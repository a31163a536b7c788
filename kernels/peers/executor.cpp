#include "kernels/peers/executor.hpp"

#include "kernels/clblast/calls/forms.hpp"
#include "kernels/clblast/hooks.hpp"
#include "kernels/clblast/library.hpp"
#include "kernels/clblast/routine_driver.hpp"
#include "kernels/clblast/tables.hpp"
#include "kernels/native/blas/blas_kernel.hpp"
#include "kernels/native/rng/reference.hpp"
#include "kernels/peers/cuda.hpp"

namespace tuner::kernels::peers {
namespace {

// What the BLAS calls on the OpenCL device share.
struct BlasDevice {
  BlasDevice(const opencl::Backend& on, Precision precision)
      : backend(on), driver(on), tables(on.device_id(), precision) {}

  const opencl::Backend& backend;
  clblast::RoutineDriver driver;
  clblast::ParameterTables tables;
};

class Clblast final : public BlasPeer {
 public:
  Clblast(const BlasCall& call, BlasDevice& device, Configuration set, bool keeps_scratch)
      : BlasPeer(call), device_(device), set_(std::move(set)) {
    routine_.programs = {call.routine + to_text(set_)};
    routine_.enqueue = [&call, keeps_scratch, queue = device.backend.queue()] {
      std::optional<clblast::ScratchLease> lease;
      if (keeps_scratch) lease.emplace(clblast::memory_api(), queue);
      return call.data->enqueue();
    };
  }

  void build(const std::string& mode) override {
    for (const auto& [table, values] : clblast::by_table(set_)) device_.tables.apply(table, values);
    device_.driver.build(routine_, mode);
  }

  Sample run() override {
    device_.backend.flush_cache();
    return device_.driver.run(routine_, clblast::untouched);
  }

 private:
  BlasDevice& device_;
  Configuration set_;
  clblast::RoutineCall routine_;
};

class NativeBlas final : public BlasPeer {
 public:
  NativeBlas(const BlasCall& call, const BlasDevice& device, Configuration set)
      : BlasPeer(call), device_(device), set_(std::move(set)) {}

  void build(const std::string& /*mode*/) override {
    const auto& call = blas_call();
    const auto& kernel = native::blas_kernel(call.routine);
    const auto variant = kernel.variant({call.routine, call.precision, call.shape});
    runner_.emplace(device_.backend, variant, native::Recipe(variant, set_, call.shape),
                    std::vector{kernel.call_arguments(*call.data, call.shape)});
    if (device_.backend.device().is_cpu()) runner_->launch_each_kernel_once();
  }

  void reset() override {
    BlasPeer::reset();
    runner_->reset();
  }

  Sample run() override {
    device_.backend.flush_cache();
    return runner_->run(Events::none);
  }

 private:
  const BlasDevice& device_;
  Configuration set_;
  std::optional<native::RecipeRunner> runner_;
};

class HostGenerator final : public Peer {
 public:
  explicit HostGenerator(const Problem& problem) : draw_(problem.arguments) {}

  Sample run() override {
    return on_host_clock([&] { native::reference_values(draw_, 0, draw_.count); });
  }

 private:
  native::Draw draw_;
};

class PeerExecutor final : public Executor {
 public:
  PeerExecutor(Problem problem, const opencl::Backend& backend)
      : problem_(std::move(problem)), backend_(backend) {
    if (problem_.arguments.contains(cblas)) {
      open_blas();
    } else {
      add_library(lapack, lapack_path(file_of(lapack)));
      add_library(curand, curand_path(backend.device()));
      add_cublas();
    }
  }

  [[nodiscard]] Installation describe() const override { return installation_; }
  void probe() override { backend_.probe(); }

  void prepare(const Configuration& configuration, const std::vector<Shape>& shapes) override {
    peer_.reset();
    auto shape = shapes.front();
    const auto library = to_text(shape.extract("library").mapped());
    const auto kernel = shape.extract("kernel");
    peer_ = kernel ? peer_for(library, {to_text(kernel.mapped()), problem_.precision, shape})
                   : blas_peer_for(library, shape, configuration);
  }

  void build(const std::string& mode) override { peer_->build(mode); }
  void reset(std::size_t /*shape*/) override { peer_->reset(); }
  Sample run(std::size_t /*shape*/) override { return peer_->run(); }
  void collect(std::size_t /*shape*/) override { peer_->collect(); }
  void check(std::size_t /*shape*/) override { peer_->check(); }

 private:
  [[nodiscard]] std::string file_of(const char* library) const {
    return value_or<std::string>(problem_.arguments, library, "");
  }

  void add_library(const char* library, const std::string& path) {
    if (!path.empty()) installation_.facts[library] = path;
  }

  void add_cublas() {
    if (const auto* blas = cublas_handle(backend_.device()))
      add_library(cublas, blas->library.path());
  }

  void open_blas() {
    auto& tables = blas_device_.emplace(backend_, problem_.precision).tables;
    installation_.software = clblast::identify_library();
    for (const auto& family : calls::families()) {
      for (const auto& table : family.tables())
        installation_.current =
            clblast::with_table(installation_.current, table, tables.original(table));
    }
    if (problem_.precision == Precision::f16) return;  // which no other library has
    add_library(cblas, cblas_path(file_of(cblas)));
    try {
      add_cublas();
    } catch (const CandidateFailure& failure) {
      installation_.facts[cublas_failure] = failure.what();
    }
  }

  [[nodiscard]] std::unique_ptr<Peer> peer_for(const std::string& library,
                                               const Problem& problem) const {
    if (library == cublas) return cublas_solver_peer(problem, backend_.device());
    if (library == curand) return curand_peer(problem, backend_.device());
#if TUNER_GENERATORS
    if (library == host) return std::make_unique<HostGenerator>(problem);
#endif
    return lapack_peer(problem, file_of(lapack));
  }

  std::unique_ptr<Peer> blas_peer_for(const std::string& library, const Shape& shape,
                                      const Configuration& set) {
    if (!call_ || call_->shape != shape) call_.emplace(shape, problem_.precision, backend_);
    if (library == cblas) return cblas_peer(*call_, file_of(cblas));
    if (library == cublas) return cublas_peer(*call_, backend_.device());
    if (library == native_blas) return std::make_unique<NativeBlas>(*call_, *blas_device_, set);
    return std::make_unique<Clblast>(*call_, *blas_device_, overlay(installation_.current, set),
                                     library == tuned);
  }

  Problem problem_;
  const opencl::Backend& backend_;
  Installation installation_;
  std::optional<BlasDevice> blas_device_;
  std::optional<BlasCall> call_;  // kept for the next library
  std::unique_ptr<Peer> peer_;
};

}  // namespace

bool has(const std::string& library, const Problem& problem) {
  if (library == lapack) return problem.kernel != "getrf_npvt";
  if (library == curand) return curand_has(problem);
  if (library == cublas && problem.kernel.starts_with("getrf"))
    return problem.arguments.at("m") == problem.arguments.at("n");
  return true;
}

std::unique_ptr<Executor> make_executor(const Problem& problem, const opencl::Backend& backend) {
  return std::make_unique<PeerExecutor>(problem, backend);
}

}  // namespace tuner::kernels::peers
