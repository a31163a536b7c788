#include "tools/app/curve.hpp"

#include <algorithm>

#include "kernels/catalogue.hpp"
#include "kernels/clblast/calls/forms.hpp"
#include "tuner/core/json.hpp"

namespace tuner::app {
namespace {

// An imported table can have shapes that this release does not know.
kernels::Work work_at(Problem problem, const Shape& shape) try {
  if (shape.contains("routine")) {
    const auto extent = kernels::calls::extent_of(shape);
    if (kernels::calls::form_of(shape).family == "gemm")
      return {.operations = extent.operations * (is_complex(problem.precision) ? 4 : 1)};
    return {.bytes = extent.elements * static_cast<double>(element_bytes(problem.precision))};
  }
  const auto* kernel = kernels::kernel_of(problem);
  problem.arguments = overlay(problem.arguments, shape);
  return kernel != nullptr ? kernel->work(problem) : kernels::Work();
} catch (const std::exception&) {
  return {};
}

double volume_of(const Shape& shape) {
  double product = 1;
  for (const auto& [name, value] : shape) {
    if (const auto* size = std::get_if<std::int64_t>(&value)) product *= static_cast<double>(*size);
  }
  return product;
}

}  // namespace

std::string label_of(const Problem& problem, const Shape& shape) try {
  if (shape.contains("routine")) return kernels::calls::describe_call(shape);
  return describe_shape(shape.empty() ? problem.arguments : shape);
} catch (const std::exception&) {
  return to_text(shape);
}

Curve curve_of(const Problem& problem, const DispatchTable& table, std::optional<int> set) {
  Curve curve;
  for (const auto& call : table.calls) {
    const auto work = work_at(problem, call.shape);
    const bool is_counted = work.bytes > 0 || work.operations > 0;
    const double size =
        is_counted ? (work.bytes > 0 ? work.bytes : work.operations) : volume_of(call.shape);
    const double ms = call.ms_under(set.value_or(call.set));
    curve.unit = is_counted ? (work.bytes > 0 ? "GB/s" : "GFLOPS") : "Gitems/s";
    if (ms > 0)
      curve.points.push_back(
          {label_of(problem, call.shape), size, call.default_ms, ms, size / ms / 1e6});
  }
  std::ranges::stable_sort(curve.points, {}, &CurvePoint::size);
  return curve;
}

std::optional<Speedups> speedups_of(const DispatchTable* table) {
  if (table == nullptr || table->calls.size() < 2) return std::nullopt;
  return table->speedups(table->single());
}

Json curve_json(const Problem& problem, const DispatchTable& table, std::optional<int> set) {
  const auto [unit, points] = curve_of(problem, table, set);
  const auto speedups = table.speedups(set);
  Json out{{"geometric_mean", speedups ? Json(speedups->mean) : Json()},
           {"worst", speedups ? Json(speedups->worst) : Json()},
           {"worst_shape", speedups ? Json(label_of(problem, speedups->worst_shape)) : Json()},
           {"unit", unit},
           {"shapes", Json::array()}};
  for (const auto& [label, size, default_ms, ms, speed] : points) {
    out["shapes"].push_back({{"shape", label},
                             {"size", size},
                             {"baseline_ms", default_ms > 0 ? Json(default_ms) : Json()},
                             {"time_ms", ms},
                             {"speed", speed}});
  }
  return out;
}

}  // namespace tuner::app
