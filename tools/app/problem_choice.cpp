#include "tools/app/problem_choice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "kernels/catalogue.hpp"
#include "kernels/native/catalogue.hpp"
#include "kernels/spec/t1/reader.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app {
namespace {

constexpr std::array<SizeOption, 17> all_size_options{
    {{"-m", "m", "Rows"},
     {"-n", "n", "Columns, or a vector's length"},
     {"-k", "k", "Terms of each of a product's sums"},
     {"--channels", "channels", "Of xconvgemm's images"},
     {"--height", "height", "Of its images"},
     {"--width", "width", "Of its images"},
     {"--kernelh", "kernel_h", "The height of its filters"},
     {"--kernelw", "kernel_w", "The width of its filters"},
     {"--num_kernels", "num_kernels", "The number of its filters"},
     {"--batch_num", "batch_count", "The number of its images, or of a solver's matrices"},
     {"--trans-a", "trans_a", "For gemm: N or T"},
     {"--trans-b", "trans_b", "For gemm: N or T"},
     {"--engine", "engine", "For rng: such as philox4x32_10, xorwow or sobol32"},
     {"--ordering", "ordering", "For rng: default, or dynamic to let tuning change the sequence"},
     {"--distribution", "distribution", "For rng: such as uniform-uint, normal-float or poisson"},
     {"--lambda", "lambda", "For rng: Poisson's mean (default: 10)"},
     {"--dimensions", "dimensions", "For rng: those of Sobol's points (default: 1)"}}};

// A word, or lambda, may be a list.
std::vector<Value> values_of(const SizeOption& size, const std::string& text) {
  const auto words = kernels::native::choices(size.argument);
  if (words.empty() && std::string_view(size.argument) != "lambda")
    return {parse_integer(size.flag, text, 1)};
  std::vector<Value> values;
  for (const auto& item : split_list(text)) {
    const auto word = std::ranges::find(words, item, lower_case);
    if (word != words.end()) {
      values.emplace_back(*word);
    } else if (words.empty() && parse_number<double>(item).value_or(0) > 0) {
      values.emplace_back(*parse_number<double>(item));
    } else if (item == "all" && !words.empty()) {
      return {words.begin(), words.end()};
    } else {
      throw InputError(fmt::format("{} is {}, not '{}'", size.flag,
                                   words.empty() ? "a number above 0" : "one of " + join(words),
                                   item));
    }
  }
  return values;
}

std::vector<const kernels::Kernel*> listed_kernels(const Text& list) {
  if (!list) throw InputError("--kernel is missing; choose from " + kernels::kernel_names());
  std::set<const kernels::Kernel*> wanted;
  for (const auto& name : split_list(*list)) {
    if (name == "all") {
      wanted.insert(kernels::all_kernels().begin(), kernels::all_kernels().end());
    } else {
      wanted.insert(&kernels::find_kernel(name));
    }
  }
  auto ordered = kernels::built_in_kernels();
  std::erase_if(ordered, [&](const kernels::Kernel* kernel) { return !wanted.contains(kernel); });
  return ordered;
}

std::string lack_of(const kernels::Kernel& kernel, Precision precision) {
  return fmt::format("{} has no {} in precision {}",
                     kernels::is_native(kernel) ? "tuner" : "CLBlast", kernel.name(),
                     number(precision));
}

void note_unused(const ProblemChoice& choice, const std::vector<Problem>& problems) {
  const bool is_rng = problems.front().precision == Precision::unstated;
  if (is_rng && !choice.precisions.empty())
    log::info("Note: a distribution has its own type, so --precision is ignored.");
  for (const auto& given : choice.given_sizes()) {
    const auto takes_it = [&](const Problem& problem) {
      return std::ranges::count(problem.arguments, given) > 0 ||
             kernels::kernel_for(problem).info().method == kernels::Method::sweep;
    };
    if (std::ranges::any_of(problems, takes_it)) continue;
    log::info("Note: {} has no {}, so that is ignored.",
              is_rng ? "this engine in this distribution" : *choice.kernel,
              is_rng ? to_text(Shape{given}) : "size " + given.first);
  }
}

}  // namespace

std::span<const SizeOption> size_options() { return all_size_options; }

void ProblemChoice::set_precisions(const Text& list) {
  if (!list) return;
  for (const auto& word : split_list(*list)) {
    means_all_precisions |= word == "all";
    if (word != "all" && std::ranges::count(precisions, parse_precision(word)) == 0)
      precisions.push_back(parse_precision(word));
  }
  if (means_all_precisions) precisions.assign(all_precisions.begin(), all_precisions.end());
}

void ProblemChoice::set_size(const std::string& argument, const Text& list) {
  const auto* const option = std::ranges::find(all_size_options, argument, &SizeOption::argument);
  if (option == all_size_options.end()) throw InputError("no kernel has a size " + argument);
  if (list) sizes[argument] = values_of(*option, *list);
}

Precision ProblemChoice::first_precision() const {
  return precisions.empty() ? Precision::f32 : precisions.front();
}

std::vector<Shape> ProblemChoice::given_shapes() const {
  std::vector<Shape> shapes(1);
  for (const auto& option : all_size_options) {
    const auto values = sizes.find(option.argument);
    if (values == sizes.end()) continue;
    for (const auto& shape : std::exchange(shapes, {})) {
      for (const auto& value : values->second)
        shapes.push_back(overlay(shape, {{option.argument, value}}));
    }
  }
  return shapes;
}

bool ProblemChoice::names_a_file() const {
  return kernels::spec::names_a_file(kernel.value_or(""));
}

bool ProblemChoice::is_list() const {
  if (names_a_file()) return false;
  const auto names = split_list(kernel.value_or(""));
  return names.size() > 1 || names.front() == "all" || precisions.size() > 1 ||
         given_shapes().size() > 1;
}

std::vector<Problem> ProblemChoice::problems() const {
  if (names_a_file()) {
    if (!precisions.empty() || !sizes.empty())
      log::info("Note: {} has its own types and sizes, so those of the flags are ignored.",
                *kernel);
    return {kernels::spec::open_t1(*kernel)};
  }
  const auto chosen = precisions.empty() ? std::vector{first_precision()} : precisions;
  std::vector<Problem> list;
  std::vector<std::string> lacking;
  for (const auto* each : listed_kernels(kernel)) {
    const auto& has = each->info().precisions;
    for (const auto wanted : has.front() == Precision::unstated ? has : chosen) {
      if (std::ranges::count(has, wanted) == 0) {
        lacking.push_back(lack_of(*each, wanted));
        continue;
      }
      for (const auto& shape : given_shapes()) {
        const Problem problem{each->name(), wanted, each->arguments(shape)};
        if (std::ranges::count(list, problem) == 0) list.push_back(problem);
      }
    }
  }
  if (list.empty())
    throw InputError(join(lacking, "; ") + "; 'tuner kernels' lists the precisions");
  if (!lacking.empty()) log::info("Note: {}.", join(lacking, "; "));
  note_unused(*this, list);
  return list;
}

Problem ProblemChoice::problem() const {
  if (is_list()) throw InputError("this takes one kernel in one precision, and no list");
  return problems().front();
}

}  // namespace tuner::app
