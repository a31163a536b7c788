#include "kernels/spec/launch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tuner/core/entry.hpp"
#include "tuner/core/text.hpp"
#include "tuner/job/executor.hpp"

namespace tuner::kernels::spec {
namespace {

constexpr double largest_size = 0x1p53;

std::size_t as_size(double value, const std::string& what) {
  if (value >= 1 && value < largest_size) return static_cast<std::size_t>(value);
  throw CandidateFailure(Status::launch_failed, fmt::format("{} gives the size {}", what, value));
}

std::string as_factor(const Expression& expression) {
  const auto& text = expression.text();
  return is_identifier(text) || parse_number<int>(text) ? text : "(" + text + ")";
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
  grid.dimensions = dimensions;
  const bool driver_chooses = unit != Unit::groups && value_of(local(0), parameters) == 0;
  for (unsigned i = 0; i < axes.size(); ++i) {
    const auto& axis = axes[i];
    const bool is_open = driver_chooses && value_of(axis.local, parameters) <= 1;
    if (driver_chooses && !is_open)
      throw CandidateFailure(Status::launch_failed,
                             "the driver chooses the whole local size or none of it");
    const auto local = is_open ? 1 : size_from(axis.local, parameters);
    double divisor = 1;
    for (const auto& factor : axis.divisors) divisor *= value_of(factor, parameters);
    const double count = std::ceil(static_cast<double>(size_from(axis.extent, parameters)) /
                                   (divisor == 0 && is_open ? 1 : divisor));
    const auto global = grid.global.at(i) =
        as_size(unit == Unit::items ? count : count * static_cast<double>(local), "the grid");
    grid.local.at(i) = is_open ? 0 : local;
    if (global % local != 0) {
      throw CandidateFailure(
          Status::launch_failed,
          fmt::format(
              R"(GlobalSize.{} is {}, which is no multiple of LocalSize's {}; if the kernel )"
              R"(checks its bounds, round it up with "ceil({} / {}) * {}")",
              axis_names.at(i), global, local, as_factor(axis.extent), as_factor(axis.local),
              as_factor(axis.local)));
    }
  }
  return grid;
}

NamedValues LaunchRule::definitions(const Grid& grid) const {
  if (unit != Unit::problem) return {};
  NamedValues names{{"kernel_tuner", 1}};
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const auto axis = lower_case(axis_names.at(i));
    names["grid_size_" + axis] =
        static_cast<std::int64_t>(grid.global.at(i) / std::max<std::size_t>(grid.local.at(i), 1));
    names["block_size_" + axis] = static_cast<std::int64_t>(grid.local.at(i));
  }
  return names;
}

Expression LaunchRule::group_limit(std::int64_t most, const Scope& scope) const {
  return {fmt::format("int({}) * int({}) * int({}) <= {}", axes[0].local.text(),
                      axes[1].local.text(), axes[2].local.text(), most),
          scope};
}

Expression LaunchRule::divisibility(const Scope& scope) const {
  std::vector<std::string> tests;
  for (const auto& axis : axes) {
    if (unit == Unit::items)
      tests.push_back(
          fmt::format("int({}) % max(1, int({})) == 0", axis.extent.text(), axis.local.text()));
  }
  return {tests.empty() ? "True" : join(tests, " and "), scope};
}

std::string LaunchRule::global_text(std::size_t axis) const {
  if (unit == Unit::items) return extent(axis).text();
  std::string divisor = "1";
  for (const auto& factor : axes.at(axis).divisors) divisor += " * (" + factor.text() + ")";
  return fmt::format("ceil(int({}) / ({} or 1)) * (int({}) or {})", extent(axis).text(), divisor,
                     local(axis).text(), unit == Unit::groups ? 0 : 1);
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
