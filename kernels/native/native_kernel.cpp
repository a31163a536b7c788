#include "kernels/native/native_kernel.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "kernels/native/rng/generator.hpp"
#include "kernels/spaces.hpp"
#include "kernels/spec/launcher.hpp"
#include "tuner/core/error.hpp"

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
      const auto events =
          shape.erase(host_clock) > 0 || shape.contains("routine") ? Events::none : Events::timed;
      auto& task = tasks_[shape];
      if (!task)
        task = kernel_.make_task(overlay(problem_.arguments, shape), problem_.precision, backend_);
      task->adapt(configuration);
      cases_.push_back({std::move(shape), events, task});
    }
  }

  void build(const std::string& mode) override {
    keeps_binary_ = mode == keeps_binary;
    const bool is_new = backend_.device().is_cpu() && launched_.insert(configuration_).second;
    std::map<NamedValues, Recipe> recipes;
    for (auto& item : cases_) {
      const auto variant = variant_for(item.shape);
      const auto recipe =
          recipes.try_emplace(variant.definitions, variant, configuration_, problem_.arguments);
      item.runner.emplace(backend_, variant, recipe.first->second, item.task->calls());
      if (item.shape.empty() && !item.runner->applies())
        throw CandidateFailure(Status::launch_failed, "the kernel does not take this size");
      if (!is_new) continue;
      item.task->before_run();
      item.runner->launch_each_kernel_once();
    }
  }

  void reset(std::size_t shape) override {
    auto& item = cases_[shape];
    on_device([&] { item.task->reset(); });
    item.runner->reset();
    item.runs = 0;
  }

  Sample run(std::size_t shape) override {
    auto& item = cases_[shape];
    ++item.runs;
    on_device([&] { item.task->before_run(); });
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
  }

  void check(std::size_t shape) override {
    const auto& item = cases_[shape];
    on_device([&] { item.task->collect(); });
    const auto fault = item.runner->applies() ? item.task->fault() : std::nullopt;
    // Only after its launches does a CPU's program hold their code.
    if (!fault && keeps_binary_ && shape + 1 == cases_.size()) item.runner->keep_binary();
    if (!fault) return;
    const auto place = item.shape.empty() ? "" : " (" + describe_shape(item.shape) + ")";
    throw CandidateFailure(Status::wrong_result, *fault + place);
  }

  [[nodiscard]] NamedValues metrics(std::size_t shape) const override {
    return {{scratch_metric, cases_[shape].runner->scratch_bytes()}};
  }

 private:
  // A shape can change the transposes, which are compiled in.
  [[nodiscard]] Variant variant_for(const Shape& shape) const {
    if (!shape.contains("trans_a") && !shape.contains("trans_b")) return variant_;
    auto changed = problem_;
    changed.arguments = overlay(changed.arguments, shape);
    return kernel_.variant(changed);
  }

  const NativeKernel& kernel_;
  Problem problem_;
  const Backend& backend_;
  Variant variant_;
  Configuration configuration_;
  bool keeps_binary_ = false;
  std::set<Configuration> launched_;
  std::map<Shape, std::shared_ptr<Task>> tasks_;
  std::vector<Case> cases_;
};

bool is_fit(const Shape::value_type& argument) {
  const auto& [name, value] = argument;
  if (name == "lambda") return std::holds_alternative<double>(value);
  if (const auto words = choices(name); !words.empty())
    return std::ranges::count(words, to_text(value)) > 0;
  const auto* size = std::get_if<std::int64_t>(&value);
  return size != nullptr && *size > 0;
}

}  // namespace

std::vector<std::string> choices(const std::string& argument) {
  if (argument == "trans_a" || argument == "trans_b") return {"N", "T"};
  if (argument == "ordering") return {"default", "dynamic"};
  std::vector<std::string> names;
  if (argument == "engine")
    std::ranges::transform(engines(), std::back_inserter(names), &Engine::name);
  if (argument == "distribution")
    std::ranges::transform(distributions(), std::back_inserter(names), &Distribution::name);
  return names;
}

bool NativeKernel::takes(const Problem& problem) const try {
  return std::ranges::count(info().precisions, problem.precision) > 0 &&
         std::ranges::all_of(problem.arguments, is_fit) &&
         arguments(problem.arguments) == problem.arguments;
} catch (const InputError&) {
  return false;
}

Reference NativeKernel::establish(const Problem& problem, const Device& device, Installation found,
                                  Runner& /*runner*/, const Limits& /*limits*/) const {
  found.current = default_set(problem, device);
  return {std::move(found)};
}

Plan NativeKernel::plan(const Problem& problem, const Device& /*device*/,
                        const Configuration& /*current*/) const {
  Check check;
  for (const auto& text : awkward_shapes(problem)) check.shapes.push_back(parse_assignments(text));
  check.shapes.emplace_back();  // the tuned size
  return {.checks = {check}, .verification = {1}};
}

std::unique_ptr<Executor> NativeKernel::make_executor(const Problem& problem,
                                                      const Backend& backend) const {
  return std::make_unique<NativeExecutor>(*this, problem, backend);
}

}  // namespace tuner::kernels::native
