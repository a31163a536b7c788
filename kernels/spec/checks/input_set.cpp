#include "kernels/spec/checks/input_set.hpp"

#include <algorithm>
#include <array>

namespace tuner::kernels::spec {
namespace {

constexpr std::array value_names{"file",  "random",         "negative", "tiny",
                                 "whole", "positive whole", "zeros",    "extreme"};
constexpr std::array build_names{"plain", "double", "reversed"};

template <typename Enum>
Enum named(const auto& names, const Shape& shape, const char* key) {
  const auto name = value_or<std::string>(shape, key, names.front());
  return static_cast<Enum>(std::ranges::find(names, name) - names.begin());
}

}  // namespace

InputSet::InputSet(const Shape& shape)
    : values(named<Values>(value_names, shape, "inputs")),
      fills(value_or<std::string>(shape, "fills", "")),
      targets(value_or<std::string>(shape, "targets", "")),
      apart(value_or<std::string>(shape, "apart", "")),
      has_huge_guards(!shape.contains("guards")),
      has_single_zero(shape.contains("single zero")),
      goes_on(shape.contains("goes on")),
      build(named<Build>(build_names, shape, "build")),
      is_reference(shape.contains("reference")),
      corrects_bounds(shape.contains("corrects")) {
  const auto index = [&](const char* key) { return static_cast<std::size_t>(integer(shape, key)); };
  if (shape.contains("zero slot"))
    own_zeros = {index("zero member"), index("zero slot"), index("zero period"),
                 index("zero phase")};
}

InputSet InputSet::with(std::size_t argument, Fill wanted) const {
  auto set = *this;
  set.fills.at(argument) = static_cast<char>(wanted);
  return set;
}

InputSet InputSet::with(Values wanted) const {
  auto set = *this;
  set.values = wanted;
  return set;
}

Shape InputSet::shape() const {
  Shape shape;
  if (values != Values::file) {
    shape = {{"inputs", std::string(value_names.at(static_cast<std::size_t>(values)))},
             {"fills", fills}};
    if (!has_huge_guards) shape["guards"] = std::string("nan");
    if (!targets.empty()) shape["targets"] = targets;
    if (!apart.empty()) shape["apart"] = apart;
    if (has_single_zero) shape["single zero"] = true;
    if (own_zeros) {
      shape["zero member"] = static_cast<std::int64_t>(own_zeros->member);
      shape["zero slot"] = static_cast<std::int64_t>(own_zeros->slot);
      shape["zero period"] = static_cast<std::int64_t>(own_zeros->period);
      shape["zero phase"] = static_cast<std::int64_t>(own_zeros->phase);
    }
    if (goes_on) shape["goes on"] = true;
  }
  if (build != Build::plain)
    shape["build"] = std::string(build_names.at(static_cast<std::size_t>(build)));
  if (is_reference) shape["reference"] = true;
  if (corrects_bounds) shape["corrects"] = true;
  return shape;
}

std::string InputSet::description() const {
  constexpr std::array texts{"the file's inputs",
                             "random inputs",
                             "negative inputs",
                             "tiny values in the buffers that it updates",
                             "small whole numbers",
                             "small positive whole numbers",
                             "random inputs with some zeros",
                             "huge inputs"};
  constexpr std::array builds{"", " with float promoted to double",
                              " with the work-items of each group in reverse order"};
  return std::string(texts.at(static_cast<std::size_t>(values))) +
         (goes_on ? " that go on beyond each buffer" : "") +
         builds.at(static_cast<std::size_t>(build));
}

std::string InputSet::attachment() const {
  if (has(Fill::probe)) return "expected on a probe";
  if (build == Build::promoted && !corrects_bounds) return "expected on double";
  if (own_zeros) return "expected on zeros " + std::to_string(own_zeros->slot);
  return std::string("expected on ") + value_names.at(static_cast<std::size_t>(values));
}

std::vector<std::string> InputSet::all_attachments() {
  InputSet set;
  std::vector<std::string> all;
  for (std::size_t i = 0; i < value_names.size(); ++i) {
    set.values = static_cast<Values>(i);
    all.push_back(set.attachment());
  }
  for (std::size_t slot = 0; slot < most_own_zeros; ++slot) {
    set.own_zeros = {.slot = slot};
    all.push_back(set.attachment());
  }
  set.build = Build::promoted;
  all.push_back(set.attachment());
  set.fills = {static_cast<char>(Fill::probe)};
  all.push_back(set.attachment());
  return all;
}

}  // namespace tuner::kernels::spec
