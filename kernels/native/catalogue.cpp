#include "kernels/native/catalogue.hpp"

#include <algorithm>

#include "kernels/native/native_kernel.hpp"
#include "kernels/native/rng/generator.hpp"
#include "tuner/core/error.hpp"

namespace tuner::kernels::native {
namespace {

bool is_fit(const Shape::value_type& argument) {
  const auto& [name, value] = argument;
  if (name == "lambda") return std::holds_alternative<double>(value);
  if (const auto words = choices(name); !words.empty())
    return std::ranges::count(words, to_text(value)) > 0;
  const auto* size = std::get_if<std::int64_t>(&value);
  return size != nullptr && *size > 0;
}

}  // namespace

const std::vector<const Kernel*>& all_kernels() {
  static const auto all = made<NativeKernel>();
  return all;
}

const NativeKernel* kernel_of(const Problem& problem) {
  const auto found = std::ranges::find(all_kernels(), problem.kernel, &Kernel::name);
  if (found == all_kernels().end() ||
      std::ranges::count((*found)->info().precisions, problem.precision) == 0 ||
      !std::ranges::all_of(problem.arguments, is_fit))
    return nullptr;
  try {
    const bool is_whole = (*found)->arguments(problem.arguments) == problem.arguments;
    return is_whole ? dynamic_cast<const NativeKernel*>(*found) : nullptr;
  } catch (const InputError&) {
    return nullptr;
  }
}

std::vector<std::string> choices(const std::string& argument) {
  if (argument == "trans_a" || argument == "trans_b") return {"N", "T"};
  if (argument == "ordering") return {"default", "dynamic"};
  std::vector<std::string> names;
  if (argument == "engine")
    std::ranges::transform(engines(), std::back_inserter(names), &Engine::name);
  if (argument == "distribution")
    std::ranges::transform(distributions(), std::back_inserter(names), &Distribution::name);
  return names;
}

}  // namespace tuner::kernels::native
