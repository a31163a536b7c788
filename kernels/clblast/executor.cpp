#include "kernels/clblast/executor.hpp"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "kernels/clblast/hooks.hpp"
#include "kernels/clblast/library.hpp"
#include "kernels/clblast/routines/call.hpp"

namespace tuner::kernels::clblast {
namespace {

struct Case {
  Shape shape;  // as requested
  Path path = Path::by_threshold;
  bool keeps_scratch = false;
  std::shared_ptr<Call> call;
  RoutineCall routine;
  std::int64_t scratch_bytes = 0;
  int runs = 0;  // since the last reset
};

Path take_path(Shape& shape) {
  const auto path = shape.extract("path");
  if (!path) return Path::by_threshold;
  return path.mapped() == Value("direct") ? Path::direct : Path::indirect;
}

class RoutineExecutor final : public Executor {
 public:
  RoutineExecutor(const Problem& problem, std::string table, TimedCall timed,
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
      kept_calls_.insert(case_for({}).call);  // made while the worker starts
    }
    for (const auto& [name, set] : problem.companions) tables_.apply(name, set);
  }

  [[nodiscard]] Installation describe() const override { return installation_; }
  void probe() override { backend_.probe(); }

  void prepare(const Configuration& configuration, const std::vector<Shape>& shapes) override {
    configuration_ = configuration;
    const auto previous = std::exchange(cases_, {});  // keeps their data for reuse
    for (const auto& shape : shapes) {
      cases_.push_back(case_for(shape));
      cases_.back().call->adapt(configuration);
      if (table_.empty())
        kept_calls_.insert(cases_.back().call);  // requests differ in their shapes
    }
  }

  void build(Fidelity fidelity) override {
    fidelity_ = fidelity;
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
      driver_.build(item.routine, fidelity);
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
    ++cases_[shape].runs;
    return driver_.run(cases_[shape].routine, fidelity_);
  }

  // An output that every run changes is judged after a run of its own, since restoring it before
  // each timed one would cost more than the timing.
  void collect(std::size_t shape) override {
    auto& call = *cases_[shape].call;
    try {
      if (cases_[shape].runs > 1 && !call.is_repeatable()) {
        reset(shape);
        run(shape);
      }
      call.collect();
    } catch (const DeviceError& error) {
      throw CandidateFailure(Status::launch_failed, error.what());  // a launch's late error
    }
  }

  void check(std::size_t shape) override {
    auto fault = cases_[shape].call->fault();
    if (!fault) return;
    auto rest = cases_[shape].shape;
    if (const auto routine = rest.extract("routine"))
      fault = "in " + to_text(routine.mapped()) + ", " + *fault;
    if (rest.contains("batch")) fault = "in batched Gemm, " + *fault;
    throw CandidateFailure(Status::wrong_result,
                           *fault + (rest.empty() ? "" : " (" + describe_shape(rest) + ")"));
  }

  [[nodiscard]] std::int64_t scratch_bytes(std::size_t shape) const override {
    return cases_[shape].scratch_bytes;
  }

  void widen(const std::vector<std::string>& tables) {
    for (const auto& table : tables)
      installation_.current = with_table(installation_.current, table, tables_.original(table));
    installation_.facts = {{switch_fact, tables_.override_ms(tables.front())}};
  }

 private:
  Case case_for(const Shape& shape) {
    auto whole = shape.contains("routine") ? shape : overlay(timed_.shape, shape);
    Case item{
        .shape = shape, .path = take_path(whole), .keeps_scratch = whole.erase("scratch") > 0};
    item.call = calls_[whole].lock();
    if (!item.call) item.call = make_call(whole, precision_, backend_);
    calls_[whole] = item.call;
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
    const auto enqueue = [call = item.call.get(), queue = backend_.queue(),
                          lends = item.keeps_scratch] {
      std::optional<ScratchLease> lease;
      if (lends) lease.emplace(memory_api(), queue);
      return call->enqueue();
    };
    RoutineCall routine{
        .enqueue = enqueue, .kernels = std::move(kernels), .meant = std::move(meant)};
    const bool is_overruled = table_ == threshold_table && item.path != Path::by_threshold;
    for (const auto& name : routines) {
      routine.programs.push_back(fmt::format("{} {} {}", name, static_cast<int>(item.path),
                                             is_overruled ? "" : to_text(configuration_)));
    }
    if (table_.empty()) routine.timing = Timing::whole_call;
    if (!item.shape.empty()) return routine;

    routine.timing = timed_.timing;
    // CLBlast's defaults are timed as users get them, even if they make it launch another kernel.
    const bool may_stray =
        timed_.timing == Timing::only_kernel && configuration_ == installation_.current;
    if (timed_.kernel.empty() || may_stray) return routine;
    routine.meant = {timed_.kernel};
    if (timed_.timing == Timing::only_kernel) routine.kernels = routine.meant;
    return routine;
  }

  Precision precision_;
  std::string table_;  // empty where a set names its tables itself
  TimedCall timed_;
  const opencl::Backend& backend_;
  RoutineDriver driver_;
  ParameterTables tables_;
  Installation installation_;
  Configuration configuration_;
  Configuration threshold_;
  Fidelity fidelity_ = Fidelity::reduced;
  std::map<Shape, std::weak_ptr<Call>> calls_;
  std::set<std::shared_ptr<Call>> kept_calls_;
  std::vector<Case> cases_;
};

}  // namespace

std::unique_ptr<Executor> make_routine_workload(const Problem& problem, const std::string& table,
                                                TimedCall timed, const opencl::Backend& backend) {
  return std::make_unique<RoutineExecutor>(problem, table, std::move(timed), backend);
}

std::unique_ptr<Executor> make_calls_workload(Precision precision,
                                              const std::vector<std::string>& tables,
                                              const opencl::Backend& backend) {
  auto executor =
      std::make_unique<RoutineExecutor>(Problem{.precision = precision}, "", TimedCall{}, backend);
  executor->widen(tables);
  return executor;
}

}  // namespace tuner::kernels::clblast
