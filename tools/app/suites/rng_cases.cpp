#include <fmt/core.h>

#include <algorithm>

#include "kernels/catalogue.hpp"
#include "kernels/native/rng/generator.hpp"
#include "tools/app/problem_choice.hpp"
#include "tools/app/suites/suite.hpp"
#include "tools/app/values.hpp"
#include "tuner/core/error.hpp"

namespace tuner::app::bench {
namespace {

constexpr std::int64_t usual_size = std::int64_t{128} << 20U;
constexpr std::int64_t largest_size = std::int64_t{1} << 40U;
constexpr std::int64_t largest_offset = std::int64_t{1} << 62U;

std::string name_of(const Shape& arguments) {
  const auto text = [&](const char* name) { return to_text(arguments.at(name)); };
  return fmt::format("device_generate<{},{},{}{}>", text("engine"), text("ordering"),
                     text("distribution"),
                     arguments.contains("lambda") ? "(lambda=" + text("lambda") + ")" : "");
}

}  // namespace

std::vector<Case> RngChoices::cases(const std::vector<std::int64_t>& sizes) const {
  if (sizes.size() + (byte_size ? 1 : 0) > 1)
    throw InputError("rng takes one --size or one --byte-size");
  const auto values = sizes.empty() ? usual_size : sizes.front();
  const auto bytes = byte_size ? parse_integer("--byte-size", *byte_size, 8, largest_size) : 0;
  const auto first = offset ? parse_integer("--offset", *offset, 0, largest_offset) : 0;
  ProblemChoice choice;
  for (const char* name : {"engine", "ordering", "distribution"}) choice.set_size(name, "all");
  choice.set_size("dimensions", dimensions);
  choice.set_size("lambda", lambdas);
  std::vector<Case> all;
  for (auto shape : choice.given_shapes()) {
    const auto width = static_cast<std::int64_t>(kernels::native::Draw(shape).distribution.bytes);
    shape["n"] = byte_size ? bytes / width : values;
    shape = kernels::find_kernel("rng").arguments(shape);
    shape["n"] = static_cast<std::int64_t>(kernels::native::Draw(shape).count);
    shape["offset"] = first;
    if (const auto name = name_of(shape); std::ranges::count(all, name, &Case::function) == 0)
      all.push_back({name, Precision::unstated, shape});
  }
  return all;
}

}  // namespace tuner::app::bench
