// The native solvers and generators, beside other libraries'.
#include <fmt/core.h>

#include <cmath>

#include "kernels/catalogue.hpp"
#include "kernels/native/native_kernel.hpp"
#include "kernels/peers/executor.hpp"
#include "tools/app/programs/native_sets.hpp"
#include "tools/app/session.hpp"
#include "tools/app/suites/bench.hpp"
#include "tuner/core/error.hpp"

namespace tuner::app::bench {
namespace {

namespace peers = kernels::peers;

constexpr const char* ours = "tuner";
constexpr int generator_trials = 20;
constexpr double generator_warm_up_ms = 5;

bool is_generator(const Case& item) { return item.precision == Precision::unstated; }

Problem problem_of(const Case& item) {
  Problem problem{"rng", item.precision, item.arguments};
  problem.arguments.erase("offset");
  if (!is_generator(item)) {
    problem.kernel = item.function.substr(0, item.function.find("_strided_batched"));
    problem.arguments.try_emplace("batch_count", 1);
    const auto size = problem.arguments.find(problem.arguments.contains("n") ? "n" : "m");
    if (size != problem.arguments.end()) problem.arguments.try_emplace("n", size->second);
    if (!problem.kernel.starts_with("getri") && size != problem.arguments.end())
      problem.arguments.try_emplace("m", size->second);
  }
  if (const auto* kernel = kernels::kernel_of(problem);
      kernel != nullptr && (is_generator(item) || kernel->info().folder == "solvers"))
    return problem;
  throw InputError(item.name() + " is no case of the native solvers; name a client with --exe");
}

class NativeBench final : public Bench {
 public:
  NativeBench(const BenchOptions& options, const std::vector<Case>& cases,
              const db::Database& database)
      : options_(options),
        device_(options.device.resolve(options.context)),
        winners_(db::winners(database)) {
    for (const auto& item : cases) problem_of(item);  // which refuses a foreign one
    session_.emplace(options.context, SessionOptions{.device = device_,
                                                     .problem = peers_in(cases.front().precision),
                                                     .jobs = 1,
                                                     .data_bytes = 0});
    if (options.on_host) {
      columns_ = {{.key = peers::host, .title = "host", .origin = "our engines, on one core"}};
    } else {
      columns_ = {
          {.key = ours, .title = ours, .origin = "the native kernels, tuned where they have been"}};
      if (is_generator(cases.front())) {
        add_peer(peers::curand, "cuRAND");
      } else {
        add_peer(peers::lapack, "LAPACK");
        add_peer(peers::cublas, "cuBLAS");
      }
    }
    if (options.lapack && !session_->installation().facts.contains(peers::lapack)) {
      throw InputError(fmt::format("--lapack: {} is no LAPACK library that this machine can load",
                                   *options.lapack));
    }
    for (auto& column : columns_) column.skips_slow_cases = true;
  }

  [[nodiscard]] const db::Subject& subject() const override { return session_->subject(); }
  [[nodiscard]] const std::vector<Column>& columns() const override { return columns_; }
  [[nodiscard]] double jitter_ms() const override { return rerun_jitter_ms; }

  // A CPU device's memory is the host's, which also holds a copy to check.
  [[nodiscard]] std::string obstacle(const Case& item) const override {
    const auto problem = problem_of(item);
    const auto& kernel = kernels::kernel_for(problem);
    if (const auto missing = device_.missing_extension(item.precision); !missing.empty())
      return device_.name + " lacks " + missing;
    const auto footprint = kernel.footprint(problem);
    const double on_host =
        3 * footprint.largest_bytes + (device_.is_cpu() ? footprint.total_bytes : 0);
    const bool fits = footprint.fits(device_) && footprint.is_addressable &&
                      on_host < static_cast<double>(free_bytes_);
    return fits ? kernel.obstacle(problem, device_) : "it is too large for the memory";
  }

  [[nodiscard]] kernels::Work work(const Case& item) const override {
    const auto problem = problem_of(item);
    return kernels::kernel_for(problem).work(problem);
  }

  std::optional<Cell> measure(const Case& item, const Column& column) override {
    const auto problem = problem_of(item);
    if (!peers::has(column.key, problem)) return std::nullopt;
    auto& too_much =
        too_much_.try_emplace({item.function, item.precision, column.key}, HUGE_VAL).first->second;
    if (work(item).operations > too_much)
      return Cell{{.status = Status::timed_out, .cause = "a smaller case took too long"}};

    Cell cell{run_all(session_->pool(), {request_for(item, column)}).front()};
    if (cell.trial.status == Status::timed_out) too_much = work(item).operations;
    return cell;
  }

 private:
  [[nodiscard]] Problem peers_in(Precision precision) const {
    return {peers::problem_name, precision, {{peers::lapack, options_.lapack.value_or("")}}};
  }

  void add_peer(const std::string& key, const std::string& title) {
    if (const auto& facts = session_->installation().facts; facts.contains(key))
      columns_.push_back({key, title, to_text(facts.at(key)), true});
  }

  [[nodiscard]] Request request_for(const Case& item, const Column& column) const {
    auto options = options_;
    if (is_generator(item)) options.trials = options.trials.value_or(generator_trials);
    auto request = options.request();
    request.problem = problem_of(item);
    auto& shape = request.shapes.front();
    if (is_generator(item)) {
      request.plan.warm_up_ms = generator_warm_up_ms;
      shape["offset"] = item.arguments.at("offset");
    }
    if (column.key == ours) {
      request.configuration = native_set(winners_, request.problem, device_);
      if (!is_generator(item)) shape[kernels::native::host_clock] = true;
      return request;
    }
    shape = overlay(request.problem.arguments, shape);
    shape.insert({{"kernel", request.problem.kernel}, {"library", column.key}});
    request.problem = peers_in(item.precision);
    return request;
  }

  const BenchOptions& options_;
  Device device_;
  std::int64_t free_bytes_ = available_resources().free_bytes;
  std::vector<db::Winner> winners_;
  std::optional<Session> session_;
  std::vector<Column> columns_;
  std::map<std::tuple<std::string, Precision, std::string>, double> too_much_;  // operations
};

}  // namespace

std::unique_ptr<Bench> native_bench(const BenchOptions& options, const std::vector<Case>& cases,
                                    const db::Database& database) {
  return std::make_unique<NativeBench>(options, cases, database);
}

}  // namespace tuner::app::bench
