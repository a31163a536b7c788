#include "kernels/native/native_kernel.hpp"

#include <set>
#include <utility>

#include "kernels/spec/dispatching.hpp"

namespace tuner::kernels::native {
namespace {

struct Case {
  Shape shape;  // as requested
  opencl::Events events = opencl::Events::timed;
  std::shared_ptr<Task> task;
  std::optional<Launcher> launcher;
  int runs = 0;  // since the last reset
};

class NativeWorkload final : public Executor {
 public:
  NativeWorkload(const NativeKernel& kernel, Problem problem, const opencl::Queue& queue)
      : kernel_(kernel),
        problem_(std::move(problem)),
        queue_(queue),
        variant_(kernel.variant(problem_)) {}

  [[nodiscard]] Installation describe() const override {
    return {.software = {.id = variant_.fingerprint()}};
  }

  void probe() override { queue_.probe(); }

  void prepare(const Configuration& configuration, const std::vector<Shape>& shapes) override {
    configuration_ = configuration;
    cases_.clear();
    cases_.reserve(shapes.size());
    for (auto shape : shapes) {
      const auto events =
          shape.erase(host_clock) > 0 ? opencl::Events::none : opencl::Events::timed;
      auto& task = tasks_[shape];
      if (!task)
        task = kernel_.make_task(overlay(problem_.arguments, shape), problem_.precision, queue_);
      task->adapt(configuration);
      cases_.push_back({std::move(shape), events, task});
    }
  }

  void build(Fidelity /*fidelity*/) override {
    const Recipe recipe(variant_, configuration_, problem_.arguments);
    const bool is_new = queue_.is_cpu() && launched_.insert(configuration_).second;
    for (auto& item : cases_) {
      item.launcher.emplace(queue_, variant_, recipe, item.task->calls());
      if (item.shape.empty() && !item.launcher->applies())
        throw CandidateFailure(Status::launch_failed, "the kernel does not take this size");
      if (!is_new) continue;
      item.task->before_run();
      item.launcher->launch_each_kernel_once();
    }
  }

  void reset(std::size_t shape) override {
    auto& item = cases_[shape];
    spec::on_device([&] { item.task->reset(); });
    item.launcher->reset();
    item.runs = 0;
  }

  Sample run(std::size_t shape) override {
    auto& item = cases_[shape];
    ++item.runs;
    spec::on_device([&] { item.task->before_run(); });
    return item.launcher->run(item.events);
  }

  // A generator has moved on with each timed run.
  void collect(std::size_t shape) override {
    auto& item = cases_[shape];
    item.launcher->require_intact();
    if (item.runs > 1 && item.launcher->has_state()) {
      reset(shape);
      run(shape);
    }
    spec::on_device([&] { item.task->collect(); });
  }

  void check(std::size_t shape) override {
    const auto& item = cases_[shape];
    const auto fault = item.launcher->applies() ? item.task->fault() : std::nullopt;
    if (!fault) return;
    const auto place = item.shape.empty() ? "" : " (" + describe_shape(item.shape) + ")";
    throw CandidateFailure(Status::wrong_result, *fault + place);
  }

  [[nodiscard]] std::int64_t scratch_bytes(std::size_t shape) const override {
    return cases_[shape].launcher->scratch_bytes();
  }

 private:
  const NativeKernel& kernel_;
  Problem problem_;
  const opencl::Queue& queue_;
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
                                                      const opencl::Queue& queue) const {
  return std::make_unique<NativeWorkload>(*this, problem, queue);
}

}  // namespace tuner::kernels::native
