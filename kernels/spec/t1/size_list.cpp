#include <fmt/core.h>

#include <algorithm>

#include "kernels/spec/t1/reader.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner::kernels::spec {
namespace {

constexpr std::size_t most_sets_of_sizes = 16;

void require_free_name(const Entry& set, const std::string& name) {
  // Expressions, problems, requests and the header use these.
  const std::string taken =
      " i problemsize source routine minimize cold_cache inputs fills guards updated build "
      "reference corrects "
      "sizes ";
  const std::string keywords =
      " and asm auto bool break case catch char class const continue default delete do double else "
      "enum explicit export extern false float for friend goto if inline int long mutable "
      "namespace "
      "new not operator or private protected public register restrict return short signed sizeof "
      "static struct switch template this throw true try typedef typename union unsigned using "
      "virtual void volatile while xor linux unix ";
  if (!is_identifier(name) || keywords.find(" " + name + " ") != std::string::npos)
    set.fail(fmt::format("'{}' is no name that C allows", name));
  if (taken.find(" " + lower_case(name) + " ") != std::string::npos)
    set.fail(name + " has another meaning; rename this size");
}

std::string names_of(const Shape& sizes) {
  std::vector<std::string> names;
  for (const auto& [name, value] : sizes) names.push_back(name);
  return join(names);
}

// As the first set spells it; empty if it has none.
std::string spelt(const Shape& first, const std::string& name) {
  const auto found = std::ranges::find(first, lower_case(name),
                                       [](const auto& size) { return lower_case(size.first); });
  return found == first.end() ? "" : found->first;
}

std::vector<Shape> listed_sizes(const Entry& list) {
  std::vector<Shape> all;
  for (const auto& entry : list.items()) {
    Shape sizes;
    for (const auto& [name, text] : entry.texts()) {
      require_free_name(entry, name);
      if (!spelt(sizes, name).empty()) entry.fail(name + " is given twice");
      const auto size = entry.at(name);
      if (size.positive() >= 0x1p53) size.fail("it is too large");
      sizes[all.empty() ? name : spelt(all.front(), name)] =
          typed(size.number(), "int", size.place());
    }
    if (sizes.empty()) entry.fail(R"(name a size, as in {"n": 1024})");
    if (!all.empty() && names_of(sizes) != names_of(all.front()))
      entry.fail("each set must have the names of the first: " + names_of(all.front()));
    all.push_back(std::move(sizes));
  }
  if (all.empty()) list.fail(R"(list a set of sizes, as in [{"n": 1024}])");
  return all;
}

}  // namespace

std::vector<Shape> read_sizes(const Entry& file, const std::vector<Shape>& given) {
  if (const auto astray = file.find("Sizes")) astray->fail("it belongs in KernelSpecification");
  const auto kernel = file.find("KernelSpecification");
  const auto list = kernel ? kernel->find("Sizes") : std::nullopt;
  auto wanted = list ? listed_sizes(*list) : std::vector<Shape>(1);
  const auto first = wanted.front();
  if (!given.empty()) wanted.clear();
  for (const auto& set : given) {
    auto& sizes = wanted.emplace_back(first);
    for (const auto& [name, value] : set) {
      if (spelt(first, name).empty())
        file.fail(fmt::format(
            "it has no size {}; {}", name,
            list ? "it has " + names_of(first) : "name its sizes under KernelSpecification.Sizes"));
      sizes[spelt(first, name)] = value;
    }
  }
  std::vector<Shape> all;
  for (auto& sizes : wanted) {
    if (std::ranges::count(all, sizes) == 0) all.push_back(std::move(sizes));
  }
  if (all.size() > most_sets_of_sizes)
    file.fail(fmt::format("there may be at most {} sets of sizes", most_sets_of_sizes));
  return all;
}

}  // namespace tuner::kernels::spec
