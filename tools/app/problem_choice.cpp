#include "tools/app/problem_choice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "kernels/catalogue.hpp"
#include "kernels/native/native_kernel.hpp"
#include "kernels/spec/t1/reader.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"
#include "tuner/measure/objective.hpp"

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
     {"--trans-a", "trans_a", "For gemm and gemv: N or T"},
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
      wanted.insert(kernels::clblast_kernels().begin(), kernels::clblast_kernels().end());
    } else {
      wanted.insert(&kernels::find_kernel(name));
    }
  }
  auto ordered = kernels::built_in_kernels();
  std::erase_if(ordered, [&](const kernels::Kernel* kernel) { return !wanted.contains(kernel); });
  return ordered;
}

std::string lack_of(const kernels::Kernel& kernel, Precision precision) {
  return fmt::format("{} has no {} in precision {}", kernel.is_clblasts() ? "CLBlast" : "tuner",
                     kernel.name(), number(precision));
}

bool is_taken(const Shape::value_type& size, const std::vector<Problem>& problems) {
  return std::ranges::any_of(problems, [&](const Problem& problem) {
    return std::ranges::count(problem.arguments, size) > 0 ||
           kernels::kernel_for(problem).info().method == kernels::Method::sweep;
  });
}

void note_unused(const ProblemChoice& choice, const std::vector<Problem>& problems) {
  const bool is_rng = problems.front().precision == Precision::unstated;
  if (is_rng && !choice.precisions.empty())
    log::info("Note: a distribution has its own type, so --precision is ignored.");
  for (const auto& given : choice.given_sizes()) {
    if (is_taken(given, problems)) continue;
    log::info("Note: {} has no {}, so that is ignored.",
              is_rng ? "this engine in this distribution" : *choice.kernel,
              is_rng ? to_text(Shape{given}) : "size " + given.first);
  }
}

// Of several files, each takes those of the given sizes that it has.
std::vector<Problem> open_files(const std::vector<std::string>& files,
                                const std::vector<Shape>& given) {
  if (files.size() == 1) return {kernels::spec::open_t1(files.front(), given)};
  std::set<std::string> unused;
  for (const auto& set : given) {
    for (const auto& [name, value] : set) unused.insert(name);
  }
  std::vector<Problem> problems;
  for (const auto& file : files) {
    std::set<std::string> names;
    for (const auto& [name, value] :
         Shape(kernels::spec::read_sizes({read_file(file), file}).front()))
      names.insert(lower_case(name));
    auto sets = given;
    for (auto& set : sets)
      std::erase_if(set, [&](const auto& size) { return !names.contains(lower_case(size.first)); });
    std::erase(sets, Shape());
    std::erase_if(unused,
                  [&](const std::string& name) { return names.contains(lower_case(name)); });
    problems.push_back(kernels::spec::open_t1(file, sets));
  }
  if (!unused.empty()) throw InputError("none of these files has a size " + *unused.begin());
  return problems;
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

void ProblemChoice::set_named_sizes(const Text& sets) {
  std::istringstream list(sets.value_or(""));
  for (std::string text; std::getline(list, text, ';');) {
    std::ranges::replace(text, ',', ' ');
    Shape set;
    for (const auto& [name, value] : parse_assignments(text))
      set[name] = parse_integer("--size " + name, to_text(value), 1);
    if (!set.empty()) named_sizes.push_back(std::move(set));
  }
  if (sets && named_sizes.empty()) throw InputError("--size is empty; write it as n=1024,k=64");
  if (names_a_file() || named_sizes.empty()) return;
  if (named_sizes.size() > 1) throw InputError("several sets for --size go with a T1 file");
  for (const auto& [name, value] : named_sizes.front()) set_size(lower_case(name), to_text(value));
}

void ProblemChoice::set_criterion(const Text& objective, bool has_cold_cache) {
  if (const auto text = objective_text(objective.value_or("time")); !text.empty())
    criterion[objective_argument] = text;
  if (!has_cold_cache) return;
  criterion[cold_cache_argument] = true;
  if (Objective({.arguments = criterion}).is_metered())
    throw InputError(
        "energy cannot be measured with a cold cache, since the meter would count the flushes too");
}

// A comma may be part of one file's name.
std::vector<std::string> ProblemChoice::files() const {
  if (std::error_code absent; std::filesystem::exists(*kernel, absent)) return {*kernel};
  std::vector<std::string> all;
  std::istringstream list(*kernel);
  for (std::string item; std::getline(list, item, ',');) {
    item = trimmed(item);
    if (kernels::known_kernel(lower_case(item)) != nullptr)
      throw InputError("a list has either T1 files or built-in kernels, and " + item +
                       " is built in");
    if (!kernels::spec::names_a_file(item)) return {*kernel};
    if (std::ranges::count(all, item) == 0) all.push_back(item);
  }
  return all;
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

bool ProblemChoice::names_all() const {
  return !names_a_file() && std::ranges::count(split_list(kernel.value_or("")), "all") > 0;
}

bool ProblemChoice::names_a_file() const {
  const auto text = lower_case(kernel.value_or(""));
  return kernels::spec::names_a_file(text) || text.find(".json,") != std::string::npos;
}

bool ProblemChoice::is_list() const {
  if (!described.empty()) return described.size() > 1;
  if (names_a_file()) return files().size() > 1;
  const auto names = split_list(kernel.value_or(""));
  return names.size() > 1 || names.front() == "all" || precisions.size() > 1 ||
         given_shapes().size() > 1;
}

std::vector<Problem> ProblemChoice::problems() const {
  if (!described.empty()) return described;
  if (names_a_file()) {
    if (!precisions.empty() || !sizes.empty())
      log::info(
          "Note: {} has its own types and sizes, so those of the flags are ignored; --size changes "
          "its Sizes.",
          *kernel);
    return open_files(files(), named_sizes);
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

bool ProblemChoice::sizes_any_of(const std::vector<Problem>& problems) const {
  return std::ranges::any_of(given_sizes(),
                             [&](const auto& size) { return is_taken(size, problems); });
}

Problem ProblemChoice::problem() const {
  if (is_list()) throw InputError("this takes one kernel in one precision, and no list");
  return problems().front();
}

}  // namespace tuner::app
