#include "tools/app/export/header_native.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <sstream>

#include "configs/configs.hpp"
#include "kernels/catalogue.hpp"
#include "kernels/native/blas/blas_call.hpp"
#include "kernels/spaces.hpp"
#include "tools/app/export/c_text.hpp"
#include "tools/app/export/host_code.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app {
namespace {

std::string source_lines(const std::string& source) {
  std::string lines;
  std::istringstream stream(source);
  for (std::string line; std::getline(stream, line);) lines += ",\n    " + c_literal(line + "\n");
  return lines;
}

}  // namespace

void HeaderNative::add(const ExportBundle& bundle, std::size_t model) {
  const auto row = [&](const preload::Rule& rule, std::size_t choice) {
    return fmt::format("    {{{}, {}, {},\n     {}, {}}},\n", model, number(bundle.precision),
                       c_literal(rule.routines), c_initializer(rule.condition), choice);
  };
  for (const auto& substitute : bundle.substitutes) {
    std::vector<std::size_t> places;
    for (const auto& set : substitute.sets)
      places.push_back(add_set(substitute.kernel, bundle.precision, set));
    for (const auto& route : substitute.routes) routes_ += row(route, route.set);
    for (const auto& rule : substitute.rules) rules_ += row(rule, places.at(rule.set));
  }
}

std::size_t HeaderNative::add_set(const std::string& kernel, Precision precision,
                                  const preload::Parameters& parameters) {
  const auto first = sets_.size();
  Configuration set;
  for (const auto& [name, value] : parameters) set[name] = static_cast<std::int64_t>(value);
  auto& programs = programs_[kernel];
  for (const char* trans_b : {"N", "T"}) {
    for (const char* trans_a : {"N", "T"}) {
      const kernels::native::Recipe recipe(
          kernels::native::blas_variant(
              {kernel, precision, {{"trans_a", trans_a}, {"trans_b", trans_b}}}),
          set, {});
      std::vector<std::int64_t> constants;
      for (const auto& [name, value] : recipe.constants)
        constants.push_back(integer(recipe.constants, name));
      sets_.push_back(
          fmt::format("    {{{}, {},\n     {{{}}}}},\n",
                      programs.emplace(recipe.definitions, programs.size()).first->second,
                      c_literal(recipe.definitions), fmt::join(constants, ", ")));
    }
  }
  return first;
}

std::string HeaderNative::text() const {
  std::map<std::string, std::string> values{
      {"ROUTES", routes_}, {"RULES", rules_}, {"SETS", join(sets_, "")}};
  for (const auto& [kernel, key] :
       {std::pair<std::string, std::string>("gemm", "GEMM"), {"gemv", "GEMV"}}) {
    const Problem problem{kernel, Precision::f32,
                          kernels::find_kernel(kernel).info().default_arguments};
    const auto variant = kernels::native::blas_variant(problem);
    const kernels::native::Recipe recipe(variant, kernels::any_set(problem), {});
    values["HOST_CODE"] +=
        host_code(variant, recipe, "tuner_" + kernel, Constants::variable) + "\n";
    const auto programs = programs_.find(kernel);
    const bool is_used = programs != programs_.end();
    values[key + "_SOURCE"] = is_used ? source_lines(variant.source()) : "";
    values[key + "_PROGRAMS"] = std::to_string(is_used ? programs->second.size() : 1);
  }
  return fill_in(embedded_config("header_native.h.in"), values);
}

}  // namespace tuner::app
