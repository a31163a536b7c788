#include "kernels/spec/sizes.hpp"

#include <algorithm>
#include <span>
#include <sstream>

#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner::kernels::spec {

Shape sizes_as_arguments(const std::vector<Shape>& sizes) {
  auto arguments = sizes.front();
  for (const auto& set : std::span(sizes).subspan(1)) {
    for (auto& [name, values] : arguments) values = to_text(values) + "," + to_text(set.at(name));
  }
  return arguments;
}

std::vector<Shape> sizes_of(const Problem& problem) {
  std::vector<Shape> sizes(1);
  for (const auto& [name, values] : problem.arguments) {
    if (name == identity_argument || name == objective_argument || name == cold_cache_argument)
      continue;
    std::istringstream list(to_text(values));
    std::size_t count = 0;
    for (std::string item; std::getline(list, item, ',');) {
      const auto value = parse_number<std::int64_t>(item);
      if (!value) throw InputError("the size " + name + " is no whole number");
      sizes.resize(std::max(sizes.size(), ++count));
      sizes[count - 1][name] = *value;
    }
  }
  return sizes;
}

bool is_at(const Shape& shape, const Shape& sizes) { return std::ranges::includes(shape, sizes); }

std::string role_at(const Shape& sizes, const std::string& role) {
  return to_text(sizes) + "/" + role;
}

std::map<std::string, std::string> attachments_at(const Problem& problem, const Shape& sizes) {
  const auto prefix = role_at(sizes, "");
  std::map<std::string, std::string> files;
  for (const auto& [role, path] : problem.attachments) {
    if (role.starts_with(prefix)) files[role.substr(prefix.size())] = path;
  }
  return files;
}

}  // namespace tuner::kernels::spec
