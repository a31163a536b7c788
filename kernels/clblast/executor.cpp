#include "kernels/clblast/executor.hpp"

#include <fmt/core.h>

#include <map>
#include <optional>
#include <utility>

#include "kernels/clblast/hooks.hpp"
#include "kernels/clblast/library.hpp"
#include "kernels/clblast/routines/call.hpp"
#include "tuner/process/resources.hpp"

namespace tuner::kernels::clblast {
namespace {

struct Case {
  Shape shape;                       // as requested
  const TimedCall* timed = nullptr;  // if it is that, unchanged
  Path path = Path::by_threshold;
  bool keeps_scratch = false;
  Call* call = nullptr;
  RoutineCall routine;
  std::int64_t scratch_bytes = 0;
  int runs = 0;  // since the last reset
};

Path take_path(Shape& shape, const Configuration& set) {
  if (const auto path = shape.extract("path"))
    return path.mapped() == Value("direct") ? Path::direct : Path::indirect;
  return path_of(set);
}

class RoutineExecutor final : public Executor {
 public:
  RoutineExecutor(const Problem& problem, std::string table, std::map<std::string, TimedCall> timed,
                  const opencl::Backend& backend)
      : precision_(problem.precision),
        table_(std::move(table)),
        timed_(std::move(timed)),
        backend_(backend),
        driver_(backend),
        tables_(backend.device_id(), precision_),
        installation_{.software = identify_library(), .facts = tables_.original(threshold_table)} {
    if (!table_.empty()) {
      installation_.current = tables_.original(table_);
      case_for({});  // made while the worker starts
    }
    for (const auto& [name, set] : problem.companions) tables_.apply(name, set);
  }

  [[nodiscard]] Installation describe() const override { return installation_; }
  void probe() override { backend_.probe(); }

  void prepare(const Configuration& configuration, const std::vector<Shape>& shapes) override {
    configuration_ = configuration;
    cases_.clear();
    for (const auto& shape : shapes) {
      cases_.push_back(case_for(shape));
      cases_.back().call->adapt(by_table(configuration, table_)["Xgemm"]);
    }
  }

  void build(const std::string& mode) override {
    mode_ = mode;
    threshold_ = tables_.original(threshold_table);
    for (const auto& [table, set] : by_table(configuration_, table_)) {
      if (table == threshold_table) {
        threshold_ = set;
      } else {
        tables_.apply(table, set);
      }
    }
    for (auto& item : cases_) {
      select(item.path);
      item.scratch_bytes = item.call->scratch_bytes();
      item.routine = routine_for(item);
    }
    for (auto& item : cases_) {
      for (const auto& other : cases_) {  // a program is compiled once, for all its cases
        if (other.routine.programs != item.routine.programs) continue;
        item.routine.kernels.merge(std::set(other.routine.kernels));
      }
      select(item.path);
      driver_.build(item.routine, mode);
    }
  }

  void forget_programs() override { driver_.forget_programs(); }

  void reset(std::size_t shape) override {
    auto& item = cases_[shape];
    select(item.path);
    item.call->restore_outputs();
    item.runs = 0;
  }

  Sample run(std::size_t shape) override {
    select(cases_[shape].path);
    ++cases_[shape].runs;
    return driver_.run(cases_[shape].routine, mode_);
  }

  // An output that every run changes is judged after a run of its own, since restoring it before
  // each timed one would cost more than the timing.
  void collect(std::size_t shape) override {
    if (cases_[shape].runs <= 1 || cases_[shape].call->is_repeatable()) return;
    on_device([&] {
      reset(shape);
      run(shape);
    });
  }

  void check(std::size_t shape) override {
    on_device([&] { cases_[shape].call->collect(); });  // a launch's error can come this late
    auto fault = cases_[shape].call->fault();
    if (!fault) return;
    auto rest = cases_[shape].shape;
    rest.erase(kernel_key);
    if (const auto routine = rest.extract("routine"))
      fault = "in " + to_text(routine.mapped()) + ", " + *fault;
    if (rest.contains("batch")) fault = "in batched Gemm, " + *fault;
    throw CandidateFailure(Status::wrong_result,
                           *fault + (rest.empty() ? "" : " (" + describe_shape(rest) + ")"));
  }

  [[nodiscard]] NamedValues metrics(std::size_t shape) const override {
    return {{scratch_metric, cases_[shape].scratch_bytes}};
  }

  void warm_up() override { prepare(installation_.current, expected_); }

  void widen(const std::vector<std::string>& tables, std::vector<Shape> expected) {
    expected_ = std::move(expected);
    if (!backend_.device().is_cpu()) keep_freed_memory();  // on a CPU, allocating is part of a call
    for (const auto& table : tables)
      installation_.current = with_table(installation_.current, table, tables_.original(table));
    installation_.facts = {{switch_fact, tables_.override_ms(tables.front())}};
  }

 private:
  Case case_for(const Shape& shape) {
    auto whole = shape;
    const auto kernel = whole.extract(kernel_key);
    const auto timed = timed_.find(kernel ? to_text(kernel.mapped()) : "");
    Case item{.shape = shape, .timed = whole.empty() ? &timed->second : nullptr};
    item.keeps_scratch = whole.erase(fresh_scratch_key) == 0 &&
                         configuration_.contains(threshold_name) &&
                         (configuration_ != installation_.current || whole.contains("path"));
    if (!whole.contains("routine")) whole = overlay(timed->second.shape, whole);
    item.path = take_path(whole, configuration_);
    auto& call = calls_[whole];
    if (!call) call = make_call(whole, precision_, backend_);
    item.call = call.get();
    return item;
  }

  void select(Path path) {
    if (path == Path::by_threshold) {
      tables_.apply(threshold_table, threshold_);
    } else {
      tables_.apply(threshold_table,
                    {{threshold_parameter, path == Path::direct ? always_direct : 0}});
    }
  }

  [[nodiscard]] RoutineCall routine_for(const Case& item) const {
    auto [routines, kernels, meant] = item.call->launches(item.path);
    const auto enqueue = [call = item.call, queue = backend_.queue(),
                          lends = item.keeps_scratch && mode_ != untouched] {
      std::optional<ScratchLease> lease;
      if (lends) lease.emplace(memory_api(), queue);
      return call->enqueue();
    };
    RoutineCall routine{
        .enqueue = enqueue, .kernels = std::move(kernels), .meant = std::move(meant)};
    auto in_effect = configuration_;
    if (item.path != Path::by_threshold) {
      in_effect.erase(threshold_parameter);
      in_effect.erase(threshold_name);
    }
    for (const auto& name : routines) {
      routine.programs.push_back(
          fmt::format("{} {} {}", name, static_cast<int>(item.path), to_text(in_effect)));
    }
    if (table_.empty()) routine.timing = Timing::whole_call;
    if (item.timed == nullptr) return routine;

    const auto& [shape, kernel, timing] = *item.timed;
    routine.timing = timing;
    // Only a set of the kernel's own space is sure to make the library launch it.
    const bool may_stray = timing == Timing::only_kernel &&
                           (table_.empty() || configuration_ == installation_.current);
    if (kernel.empty() || may_stray) return routine;
    routine.meant = {kernel};
    if (timing == Timing::only_kernel) routine.kernels = routine.meant;
    return routine;
  }

  Precision precision_;
  std::string table_;                       // empty where a set names its tables itself
  std::map<std::string, TimedCall> timed_;  // by kernel; with a table, one without a name
  const opencl::Backend& backend_;
  RoutineDriver driver_;
  ParameterTables tables_;
  Installation installation_;
  Configuration configuration_;
  Configuration threshold_;
  std::string mode_;
  std::map<Shape, std::unique_ptr<Call>> calls_;  // all so far, as making their data is slow
  std::vector<Shape> expected_;
  std::vector<Case> cases_;
};

}  // namespace

std::unique_ptr<Executor> make_kernel_executor(const Problem& problem, const std::string& table,
                                               TimedCall timed, const opencl::Backend& backend) {
  return std::make_unique<RoutineExecutor>(
      problem, table, std::map<std::string, TimedCall>{{"", std::move(timed)}}, backend);
}

std::unique_ptr<Executor> make_family_executor(Precision precision,
                                               const std::vector<std::string>& tables,
                                               std::map<std::string, TimedCall> timed,
                                               std::vector<Shape> expected,
                                               const opencl::Backend& backend) {
  auto executor = std::make_unique<RoutineExecutor>(Problem{.precision = precision}, "",
                                                    std::move(timed), backend);
  executor->widen(tables, std::move(expected));
  return executor;
}

}  // namespace tuner::kernels::clblast
