#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <set>

#include "kernels/clblast/build_modes.hpp"
#include "kernels/clblast/calls/family_plan.hpp"
#include "kernels/clblast/calls/forms.hpp"
#include "kernels/native/blas/blas_call.hpp"
#include "kernels/peers/executor.hpp"
#include "tools/app/programs/native_sets.hpp"
#include "tools/app/programs/run_plan.hpp"
#include "tools/app/session.hpp"
#include "tools/app/suites/bench.hpp"
#include "tools/app/workload/workload_groups.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app::bench {
namespace {

namespace calls = kernels::calls;
namespace peers = kernels::peers;

// A peer has a copy, and Gemm pads. The host has several more, some of them as wider numbers.
constexpr double copies_on_device = 3;
constexpr double copies_on_host = 8;

const std::set<std::string> functions{"axpy", "dot", "gemv", "gemm"};

Shape call_of(const Case& item) {
  if (!functions.contains(item.function))
    throw InputError(fmt::format("'{}' is none of {}", item.function,
                                 join({functions.begin(), functions.end()})));
  auto shape = item.arguments;
  for (const auto& [name, value] : shape) {
    const bool is_size = (name == "m" || name == "n" || name == "k") && integer(shape, name) > 0;
    const bool is_option =
        (name == "trans_a" || name == "trans_b") && (value == Value("N") || value == Value("T"));
    if (!is_size && !is_option)
      throw InputError(item.name() +
                       ": a shape has the sizes m, n and k, and N or T for trans_a and trans_b");
  }
  shape["routine"] = item.function == "dot" && is_complex(item.precision) ? "dotu" : item.function;
  for (const char size : calls::form_of(shape).sizes) integer(shape, std::string{size});
  return calls::completed(shape);
}

class BlasBench final : public Bench {
 public:
  BlasBench(const BenchOptions& options, const std::vector<Case>& cases,
            const db::Database& database)
      : options_(options),
        device_(options.device.resolve(options.context)),
        targets_(targets_on_this_machine(options.context, database)),
        winners_(db::winners(database)) {
    const auto fit =
        std::ranges::find_if(cases, [&](const Case& item) { return obstacle(item).empty(); });
    if (fit == cases.end()) throw InputError(cases.front().name() + ": " + obstacle(cases.front()));
    double bytes = 0;
    Precision widest = fit->precision;
    for (const auto& item : cases) {
      if (!obstacle(item).empty()) continue;
      bytes = std::max(bytes, kernels::calls::bytes_of(call_of(item), item.precision));
      if (widest == Precision::f16) widest = item.precision;  // which no peer has
    }
    session_.emplace(
        options.context,
        SessionOptions{
            .device = device_, .problem = problem(widest), .jobs = 1, .data_bytes = bytes});
    find_columns(std::ranges::any_of(cases, [](const Case& item) {
      return kernels::native::blas_problem(call_of(item), item.precision).has_value();
    }));
    if (const auto& facts = session_->installation().facts; facts.contains(peers::cublas_failure))
      log::info("{}", "Note: cuBLAS does not start: " + to_text(facts.at(peers::cublas_failure)));
    if (std::ranges::all_of(cases, [&](const Case& item) {
          return !obstacle(item).empty() || tuned_set(item).empty();
        }))
      log::info("Note: nothing that these cases use is tuned here; 'tuner --kernel all' would.");
  }

  [[nodiscard]] const db::Subject& subject() const override { return session_->subject(); }
  [[nodiscard]] const std::vector<Column>& columns() const override { return columns_; }
  [[nodiscard]] double jitter_ms() const override { return rerun_jitter_ms; }

  [[nodiscard]] std::string obstacle(const Case& item) const override {
    const auto extent = calls::extent_of(call_of(item));
    if (const auto missing = device_.missing_extension(item.precision); !missing.empty())
      return device_.name + " lacks " + missing;
    const auto width = static_cast<double>(element_bytes(item.precision));
    const bool fits =
        extent.largest < INT_MAX &&
        extent.largest * width < static_cast<double>(device_.max_allocation) &&
        copies_on_device * extent.elements * width < static_cast<double>(device_.global_memory) &&
        copies_on_host * extent.elements * width < static_cast<double>(free_bytes_);
    return fits ? "" : "it is too large for the memory";
  }

  [[nodiscard]] kernels::Work work(const Case& item) const override { return blas_work(item); }

  std::optional<Cell> measure(const Case& item, const Column& column) override {
    auto request = options_.request();
    request.problem = problem(item.precision);
    session_->turn_to(request.problem);
    if (column.is_peer && !session_->installation().facts.contains(column.key)) return std::nullopt;
    if (column.key == peers::tuned) request.configuration = tuned_set(item);
    if (column.key == peers::native_blas) {
      const auto ours = kernels::native::blas_problem(call_of(item), item.precision);
      if (!ours) return std::nullopt;
      request.configuration = native_set(winners_, *ours, device_);
    }
    request.shapes = {overlay(call_of(item), {{"library", column.key}})};
    request.build_mode = kernels::clblast::whole_source;
    return Cell{run_all(session_->pool(), {request}).front()};
  }

 private:
  [[nodiscard]] Problem problem(Precision precision) const {
    return {peers::problem_name, precision, {{peers::cblas, options_.cblas.value_or("")}}};
  }

  [[nodiscard]] Configuration tuned_set(const Case& item) const {
    auto here = subject();
    here.problem.precision = item.precision;
    return set_under_run(targets_, here, call_of(item));
  }

  void find_columns(bool with_gemm) {
    const auto& [software, current, facts] = session_->installation();
    columns_ = {{peers::installed, "CLBlast", software.path},
                {peers::tuned, "tuned", software.path}};
    if (with_gemm)
      columns_.push_back(
          {peers::native_blas, "gemm", "the native gemm and gemv, tuned where they have been"});
    if (facts.contains(peers::cblas)) {
      columns_.push_back({peers::cblas, "CBLAS", to_text(facts.at(peers::cblas)), true});
    } else if (options_.cblas && subject().problem.precision != Precision::f16) {
      throw InputError(fmt::format("--cblas: {} is no CBLAS library that this machine can load",
                                   *options_.cblas));
    }
    if (facts.contains(peers::cublas))
      columns_.push_back({peers::cublas, "cuBLAS", to_text(facts.at(peers::cublas)), true});
  }

  const BenchOptions& options_;
  Device device_;
  std::int64_t free_bytes_ = available_resources().free_bytes;
  std::vector<preload::Target> targets_;
  std::vector<db::Winner> winners_;
  std::optional<Session> session_;
  std::vector<Column> columns_;
};

}  // namespace

kernels::Work blas_work(const Case& item) {
  if (!functions.contains(item.function)) return {};
  const auto size = [&](const char* name) {
    return static_cast<double>(integer(item.arguments, name));
  };
  if (item.function == "gemm")
    return {.operations = (is_complex(item.precision) ? 8 : 2) * size("m") * size("n") * size("k")};
  const double elements = item.function == "gemv" ? size("m") * size("n") + size("m") + size("n")
                                                  : size("n") * (item.function == "axpy" ? 3 : 2);
  return {.bytes = elements * static_cast<double>(element_bytes(item.precision))};
}

std::unique_ptr<Bench> blas_bench(const BenchOptions& options, const std::vector<Case>& cases,
                                  const db::Database& database) {
  return std::make_unique<BlasBench>(options, cases, database);
}

}  // namespace tuner::app::bench
