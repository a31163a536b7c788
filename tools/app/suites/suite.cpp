#include "tools/app/suites/suite.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "configs/configs.hpp"
#include "kernels/spec/t1/reader.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app::bench {
namespace {

const std::string folder = "suites/";

struct Size {
  Shape arguments;
  bool is_in_range = false;
};

Shape read_shape(const Entry& entry) {
  const auto text = entry.text();
  try {
    return parse_assignments(text);
  } catch (const InputError& error) {
    entry.fail(error.what());
  }
}

std::vector<std::string> size_names(const Entry& group) {
  std::vector<std::string> names;
  for (const auto& name : group.at("size").items()) names.push_back(name.identifier());
  if (names.empty()) group.fail("size is empty");
  return names;
}

Shape with_size(Shape shape, const std::vector<std::string>& names, const Value& size) {
  for (const auto& name : names) shape[name] = size;
  return shape;
}

std::vector<Size> listed_sizes(const Entry& group) {
  const auto names = size_names(group);
  std::vector<Size> sizes;
  for (const auto& range : group.items_at("ranges")) {
    const auto rest = range.find("with");
    for (const auto& size : range.at("sizes").values({}))
      sizes.push_back({with_size(rest ? read_shape(*rest) : Shape(), names, size), true});
  }
  for (const auto& shape : group.items_at("shapes")) sizes.push_back({read_shape(shape)});
  if (sizes.empty()) group.fail("it has neither ranges nor shapes");
  for (const auto& size : sizes) {
    for (const auto& name : names) {
      const auto& given = size.arguments;
      const auto* whole =
          given.contains(name) ? std::get_if<std::int64_t>(&given.at(name)) : nullptr;
      if (whole == nullptr || *whole < 1)
        group.fail(
            fmt::format("{} must be a whole number from 1 up, in '{}'", name, to_text(given)));
    }
  }
  return sizes;
}

// A size that is asked for gets the other arguments of the range that it falls in.
std::vector<Size> sizes_of(const Entry& group, const SuiteChoices& choices) {
  auto listed = listed_sizes(group);
  if (choices.sizes.empty()) return listed;
  const auto names = size_names(group);
  std::vector<Size> sizes;
  for (const auto wanted : choices.sizes) {
    const auto* model = &listed.front();
    for (const auto& size : listed) {
      if (size.is_in_range && integer(size.arguments, names.front()) <= wanted) model = &size;
    }
    sizes.push_back({with_size(model->arguments, names, wanted)});
  }
  return sizes;
}

bool is_left_out(const Entry& group, const Case& item, const SuiteChoices& choices) {
  const auto rule = group.find("leave_out");
  const NamedValues facts{{"client", std::filesystem::path(choices.client).filename().string()},
                          {"precision", std::string{letter(item.precision)}}};
  return rule && rule->expression({.constants = overlay(item.arguments, facts)}).holds({});
}

std::vector<Case> cases_of(const Entry& file, const SuiteChoices& choices) {
  auto precisions = choices.precisions;
  for (const auto& word : file.items_at("precisions")) {
    if (choices.precisions.empty()) precisions.push_back(parse_precision(word.text()));
  }
  if (precisions.empty()) precisions = {Precision::f32};
  std::vector<Case> cases;
  std::set<std::string> names;
  for (const auto precision : precisions) {
    for (const auto& group : file.at("groups").items()) {
      for (const auto& [arguments, is_in_range] : sizes_of(group, choices)) {
        for (const auto& function : group.at("functions").items()) {
          const Case item{function.identifier(), precision, arguments, is_in_range};
          if (!is_left_out(group, item, choices) && names.insert(item.name()).second)
            cases.push_back(item);
        }
      }
    }
  }
  return cases;
}

}  // namespace

std::string Case::name() const {
  if (precision == Precision::unstated) return function;
  return fmt::format("{} {} {}", function, letter(precision), describe_shape(arguments));
}

Case Case::named(const std::string& name) {
  const auto space = name.find(' ');
  if (space == std::string::npos) return {name};
  return {name.substr(0, space), parse_precision(name.substr(space + 1, 1)),
          parse_assignments(name.substr(space + 2))};
}

std::vector<std::string> suite_names() {
  std::vector<std::string> names;
  for (const auto& [path, text] : embedded_configs()) {
    if (path.starts_with(folder)) names.push_back(std::filesystem::path(path).stem());
  }
  return names;
}

Suite load_suite(const std::string& name, const SuiteChoices& choices) {
  const bool is_file = kernels::spec::names_a_file(name);
  const auto built_in = folder + lower_case(name) + ".json";
  if (!is_file && !embedded_configs().contains(built_in)) {
    throw InputError(fmt::format("unknown suite '{}'; choose from {}, or name a FILE.json", name,
                                 join(suite_names())));
  }
  const Entry file(is_file ? read_file(name) : std::string(embedded_config(built_in)), name);
  if (const auto kernel = file.find("KernelSpecification")) {
    const auto function =
        kernels::spec::Program{.kernel_name = kernels::spec::read_kernel_name(
                                   kernel->at("KernelName"), kernels::spec::language_in(*kernel))}
            .name();
    return {.name = function, .runner = "kernel", .cases = {{function}}};
  }
  const auto summary = file.find("summary");
  const auto runner = file.at("runner").keyword({"blas", "client", "rng"});
  return {.name = std::filesystem::path(is_file ? name : built_in).stem(),
          .summary = summary ? summary->text() : "",
          .runner = runner,
          .cases = runner == "rng" ? choices.rng.cases(choices.sizes) : cases_of(file, choices)};
}

}  // namespace tuner::app::bench
