#include "kernels/peers/rivals.hpp"

#include "kernels/native/rng/reference.hpp"
#include "kernels/peers/cuda.hpp"
#include "tuner/backend/opencl/queue.hpp"

namespace tuner::kernels::rivals {
namespace {

class HostGenerator final : public Rival {
 public:
  explicit HostGenerator(const Problem& problem) : draw_(problem.arguments) {}

  Sample run() override {
    return peers::on_host_clock([&] { native::reference_values(draw_, 0, draw_.count); });
  }

 private:
  native::Draw draw_;
};

class RivalWorkload final : public Executor {
 public:
  RivalWorkload(Problem problem, const opencl::Queue& queue)
      : problem_(std::move(problem)), queue_(queue) {}

  [[nodiscard]] Installation describe() const override {
    NamedValues facts{{lapack, lapack_file()}, {curand, curand_path(queue_.device())}};
    if (const auto* blas = peers::cublas_handle(queue_.device()))
      facts[cublas] = blas->library.path();
    std::erase_if(facts, [](const auto& fact) { return fact.second == Value(""); });
    return {.facts = facts};
  }

  void probe() override { queue_.probe(); }

  void prepare(const Configuration& /*configuration*/, const std::vector<Shape>& shapes) override {
    rival_.reset();
    Problem problem{.precision = problem_.precision, .arguments = shapes.front()};
    problem.kernel = to_text(problem.arguments.extract("kernel").mapped());
    const auto library = to_text(problem.arguments.extract("library").mapped());
    if (library == lapack) rival_ = lapack_rival(problem, lapack_file());
    if (library == cublas) rival_ = cublas_rival(problem, queue_.device());
    if (library == curand) rival_ = curand_rival(problem, queue_.device());
#if TUNER_GENERATORS
    if (library == host) rival_ = std::make_unique<HostGenerator>(problem);
#endif
  }

  void build(Fidelity /*fidelity*/) override {}
  void reset(std::size_t /*shape*/) override {}
  Sample run(std::size_t /*shape*/) override { return rival_->run(); }
  void collect(std::size_t /*shape*/) override {}
  void check(std::size_t /*shape*/) override { rival_->check(); }

 private:
  [[nodiscard]] std::string lapack_file() const {
    return lapack_path(value_or<std::string>(problem_.arguments, lapack, ""));
  }

  Problem problem_;
  const opencl::Queue& queue_;
  std::unique_ptr<Rival> rival_;
};

}  // namespace

bool has(const std::string& library, const Problem& problem) {
  if (library == lapack) return problem.kernel != "getrf_npvt";
  if (library == curand) return curand_has(problem);
  if (library == cublas && problem.kernel.starts_with("getrf"))
    return problem.arguments.at("m") == problem.arguments.at("n");
  return true;
}

std::unique_ptr<Executor> make_executor(const Problem& problem, const opencl::Queue& queue) {
  return std::make_unique<RivalWorkload>(problem, queue);
}

}  // namespace tuner::kernels::rivals
