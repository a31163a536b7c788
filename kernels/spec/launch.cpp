#include "kernels/spec/launch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"
#include "tuner/job/executor.hpp"

namespace tuner::kernels::spec {
namespace {

const std::array<std::string, 3> axis_names{"X", "Y", "Z"};
constexpr double largest_size = 0x1p53;

Expression along(const Entry& sizes, std::size_t axis, const Scope& scope) {
  const auto size = axis == 0 ? sizes.at("X") : sizes.find(axis_names.at(axis));
  return size ? size->expression(scope) : Expression("1", scope);
}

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

// Kernel Tuner never reads GlobalSize, so its files hold anything there.
LaunchRule::Unit LaunchRule::unit_of(const Entry& kernel, const Scope& scope) {
  const auto global = kernel.find("GlobalSize");
  const bool has_divisors = std::ranges::any_of(axis_names, [&](const std::string& axis) {
    return kernel.find("GridDiv" + axis).has_value();
  });
  const bool has_its_names = std::ranges::count(scope.variables, "block_size_x") > 0;
  if (kernel.find("ProblemSize") &&
      (has_divisors || !global ||
       (has_its_names && global->at("X").text().find("ProblemSize") == std::string::npos)))
    return Unit::problem;
  return stated_unit(kernel);
}

LaunchRule::Unit LaunchRule::stated_unit(const Entry& kernel) {
  const auto type = kernel.find("GlobalSizeType");
  return !type || type->keyword({"OpenCL", "CUDA", "Vulkan"}) == "OpenCL" ? Unit::items
                                                                          : Unit::groups;
}

LaunchRule::LaunchRule(const Entry& kernel, const Scope& scope)
    : LaunchRule(unit_of(kernel, scope), kernel, kernel, scope) {}

LaunchRule LaunchRule::of_step(const Entry& step, const Entry& usual, const Scope& scope) {
  const auto having = [&](const char* key) { return step.find(key) ? step : usual; };
  const auto unit =
      step.find("GlobalSize") ? stated_unit(having("GlobalSizeType")) : unit_of(usual, scope);
  return {unit, having("GlobalSize"), having("LocalSize"), scope};
}

LaunchRule::LaunchRule(Unit unit, const Entry& grid, const Entry& group, const Scope& scope)
    : unit_(unit) {
  const auto problem = grid.items_at("ProblemSize");
  for (std::size_t i = 0; i < axis_names.size(); ++i) {
    Axis axis{along(group.at("LocalSize"), i, scope), Expression("1", scope)};
    if (unit_ != Unit::problem) {
      axis.extent = along(grid.at("GlobalSize"), i, scope);
    } else if (i < problem.size()) {
      axis.extent = problem[i].expression(scope);
      const auto divisors = grid.items_at("GridDiv" + axis_names.at(i));
      for (const auto& divisor : divisors) axis.divisors.push_back(divisor.expression(scope));
      if (divisors.empty()) axis.divisors.push_back(axis.local);
    }
    axes_.push_back(std::move(axis));
  }
}

Launch LaunchRule::launch(std::span<const Operand> parameters) const {
  Launch launch;
  for (unsigned i = 0; i < axes_.size(); ++i) {
    const auto& axis = axes_[i];
    const auto local = launch.local.at(i) = size_from(axis.local, parameters);
    double divisor = 1;
    for (const auto& factor : axis.divisors) divisor *= value_of(factor, parameters);
    const double count =
        std::ceil(static_cast<double>(size_from(axis.extent, parameters)) / divisor);
    const auto global = launch.global.at(i) =
        as_size(unit_ == Unit::items ? count : count * static_cast<double>(local), "the grid");
    if (global % local != 0) {
      throw CandidateFailure(
          Status::launch_failed,
          fmt::format("GlobalSize.{} is {}, which is no multiple of LocalSize's {}",
                      axis_names.at(i), global, local));
    }
    if (global > 1) launch.dimensions = i + 1;
  }
  return launch;
}

NamedValues LaunchRule::definitions(const Launch& launch) const {
  if (unit_ != Unit::problem) return {};
  NamedValues names{{"kernel_tuner", 1}};
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    const auto axis = lower_case(axis_names.at(i));
    names["grid_size_" + axis] =
        static_cast<std::int64_t>(launch.global.at(i) / launch.local.at(i));
    names["block_size_" + axis] = static_cast<std::int64_t>(launch.local.at(i));
  }
  return names;
}

Expression LaunchRule::group_limit(std::int64_t most, const Scope& scope) const {
  return {fmt::format("int({}) * int({}) * int({}) <= {}", axes_[0].local.text(),
                      axes_[1].local.text(), axes_[2].local.text(), most),
          scope};
}

std::vector<Expression> LaunchRule::expressions() const {
  std::vector<Expression> all;
  for (const auto& axis : axes_) {
    all.insert(all.end(), {axis.local, axis.extent});
    std::ranges::copy(axis.divisors, std::back_inserter(all));
  }
  return all;
}

std::string LaunchRule::identity() const {
  auto text = std::to_string(static_cast<int>(unit_));
  for (const auto& axis : axes_) {
    text += fmt::format("\n{};{}", axis.local.text(), axis.extent.text());
    for (const auto& divisor : axis.divisors) text += ";" + divisor.text();
  }
  return text;
}

}  // namespace tuner::kernels::spec
