#include "kernels/native/native_kernel.hpp"

#include <set>
#include <utility>

#include "kernels/spec/launcher.hpp"

namespace tuner::kernels::native {
namespace {

struct Case {
  Shape shape;  // as requested
  Events events = Events::timed;
  std::shared_ptr<Task> task;
  std::optional<RecipeRunner> runner;
  int runs = 0;  // since the last reset
};

class NativeExecutor final : public Executor {
 public:
  NativeExecutor(const NativeKernel& kernel, Problem problem, const Backend& backend)
      : kernel_(kernel),
        problem_(std::move(problem)),
        backend_(backend),
        variant_(kernel.variant(problem_)) {}

  [[nodiscard]] Installation describe() const override {
    return {.software = {.id = variant_.fingerprint()}};
  }

  void probe() override { backend_.probe(); }

  void prepare(const Configuration& configuration, const std::vector<Shape>& shapes) override {
    configuration_ = configuration;
    cases_.clear();
    cases_.reserve(shapes.size());
    for (auto shape : shapes) {
      const auto events = shape.erase(host_clock) > 0 ? Events::none : Events::timed;
      auto& task = tasks_[shape];
      if (!task)
        task = kernel_.make_task(overlay(problem_.arguments, shape), problem_.precision, backend_);
      task->adapt(configuration);
      cases_.push_back({std::move(shape), events, task});
    }
  }

  void build(Fidelity /*fidelity*/) override {
    const Recipe recipe(variant_, configuration_, problem_.arguments);
    const bool is_new = backend_.device().is_cpu() && launched_.insert(configuration_).second;
    for (auto& item : cases_) {
      item.runner.emplace(backend_, variant_, recipe, item.task->calls());
      if (item.shape.empty() && !item.runner->applies())
        throw CandidateFailure(Status::launch_failed, "the kernel does not take this size");
      if (!is_new) continue;
      item.task->before_run();
      item.runner->launch_each_kernel_once();
    }
  }

  void reset(std::size_t shape) override {
    auto& item = cases_[shape];
    spec::on_device([&] { item.task->reset(); });
    item.runner->reset();
    item.runs = 0;
  }

  Sample run(std::size_t shape) override {
    auto& item = cases_[shape];
    ++item.runs;
    spec::on_device([&] { item.task->before_run(); });
    return item.runner->run(item.events);
  }

  // Each timed run advances a generator, so its output is checked after a fresh setup and run.
  void collect(std::size_t shape) override {
    auto& item = cases_[shape];
    item.runner->require_intact();
    if (item.runs > 1 && item.runner->has_state()) {
      reset(shape);
      run(shape);
    }
    spec::on_device([&] { item.task->collect(); });
  }

  void check(std::size_t shape) override {
    const auto& item = cases_[shape];
    const auto fault = item.runner->applies() ? item.task->fault() : std::nullopt;
    if (!fault) return;
    const auto place = item.shape.empty() ? "" : " (" + describe_shape(item.shape) + ")";
    throw CandidateFailure(Status::wrong_result, *fault + place);
  }

  [[nodiscard]] std::int64_t scratch_bytes(std::size_t shape) const override {
    return cases_[shape].runner->scratch_bytes();
  }

 private:
  const NativeKernel& kernel_;
  Problem problem_;
  const Backend& backend_;
  Variant variant_;
  Configuration configuration_;
  std::set<Configuration> launched_;
  std::map<Shape, std::shared_ptr<Task>> tasks_;
  std::vector<Case> cases_;
};

}  // namespace

Job NativeKernel::plan(const Problem& problem, const Device& /*device*/,
                       const Configuration& current) const {
  Check check{.fidelity = Fidelity::reduced};
  for (const auto& text : awkward_shapes(problem)) check.shapes.push_back(parse_assignments(text));
  check.shapes.emplace_back();  // the tuned size
  return {.problem = problem, .baseline = current, .checks = {check}, .verification = {1}};
}

std::unique_ptr<Executor> NativeKernel::make_executor(const Problem& problem,
                                                      const Backend& backend) const {
  return std::make_unique<NativeExecutor>(*this, problem, backend);
}

}  // namespace tuner::kernels::native
