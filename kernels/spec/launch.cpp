#include "kernels/spec/launch.hpp"

#include <fmt/core.h>

#include <cmath>

#include "tuner/core/text.hpp"
#include "tuner/job/executor.hpp"

namespace tuner::kernels::spec {
namespace {

constexpr double largest_size = 0x1p53;

std::size_t as_size(double value, const std::string& what) {
  if (value >= 1 && value < largest_size) return static_cast<std::size_t>(value);
  throw CandidateFailure(Status::launch_failed, fmt::format("{} gives the size {}", what, value));
}

}  // namespace

double value_of(const Expression& expression, std::span<const Operand> parameters) {
  try {
    return as_real(expression.evaluate(parameters));
  } catch (const std::runtime_error& error) {
    throw CandidateFailure(Status::launch_failed, error.what());
  }
}

std::size_t size_from(const Expression& expression, std::span<const Operand> parameters) {
  return as_size(value_of(expression, parameters), '"' + expression.text() + '"');
}

Grid LaunchRule::grid(std::span<const Operand> parameters) const {
  Grid grid;
  for (unsigned i = 0; i < axes.size(); ++i) {
    const auto& axis = axes[i];
    const auto local = grid.local.at(i) = size_from(axis.local, parameters);
    double divisor = 1;
    for (const auto& factor : axis.divisors) divisor *= value_of(factor, parameters);
    const double count =
        std::ceil(static_cast<double>(size_from(axis.extent, parameters)) / divisor);
    const auto global = grid.global.at(i) =
        as_size(unit == Unit::items ? count : count * static_cast<double>(local), "the grid");
    if (global % local != 0) {
      throw CandidateFailure(
          Status::launch_failed,
          fmt::format("GlobalSize.{} is {}, which is no multiple of LocalSize's {}",
                      axis_names.at(i), global, local));
    }
    if (global > 1) grid.dimensions = i + 1;
  }
  return grid;
}

NamedValues LaunchRule::definitions(const Grid& grid) const {
  if (unit != Unit::problem) return {};
  NamedValues names{{"kernel_tuner", 1}};
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const auto axis = lower_case(axis_names.at(i));
    names["grid_size_" + axis] = static_cast<std::int64_t>(grid.global.at(i) / grid.local.at(i));
    names["block_size_" + axis] = static_cast<std::int64_t>(grid.local.at(i));
  }
  return names;
}

Expression LaunchRule::group_limit(std::int64_t most, const Scope& scope) const {
  return {fmt::format("int({}) * int({}) * int({}) <= {}", axes[0].local.text(),
                      axes[1].local.text(), axes[2].local.text(), most),
          scope};
}

std::string LaunchRule::identity() const {
  auto text = std::to_string(static_cast<int>(unit));
  for (const auto& axis : axes) {
    text += fmt::format("\n{};{}", axis.local.text(), axis.extent.text());
    for (const auto& divisor : axis.divisors) text += ";" + divisor.text();
  }
  return text;
}

}  // namespace tuner::kernels::spec
