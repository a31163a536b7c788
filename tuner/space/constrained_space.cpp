#include "tuner/space/constrained_space.hpp"

#include <algorithm>
#include <set>

namespace tuner {
namespace {

// More would cost exponential time, for a point that is hardly a neighbour any more.
constexpr int most_repairs = 4;

constexpr double most_listed = 3e6;  // about a second

std::vector<Parameter> united_parameters(const SpaceDescription& description) {
  std::vector<Parameter> parameters;
  for (const auto& name : description.parameters) {
    std::vector<Value> values;
    for (const auto& variant : description.variants) {
      const auto& own = variant.values.at(name);
      values.insert(values.end(), own.begin(), own.end());
    }
    parameters.push_back({name, ascending(std::move(values))});
  }
  return parameters;
}

std::vector<std::uint32_t> indices_of(const std::vector<Value>& some, const Parameter& parameter) {
  const std::set<Value> wanted(some.begin(), some.end());
  std::vector<std::uint32_t> indices;
  for (std::uint32_t i = 0; i < parameter.values.size(); ++i) {
    if (wanted.contains(parameter.values[i])) indices.push_back(i);
  }
  return indices;
}

std::vector<Expression> compile(const std::vector<std::string>& texts,
                                const SpaceDescription& description, const NamedValues& constants) {
  std::vector<Expression> expressions;
  expressions.reserve(texts.size());
  for (const auto& text : texts) expressions.emplace_back(text, description.parameters, constants);
  return expressions;
}

}  // namespace

ConstrainedSpace::ConstrainedSpace(const SpaceDescription& description,
                                   const NamedValues& constants)
    : Space(united_parameters(description)),
      features_(compile(description.features, description, constants)) {
  for (const auto& variant : description.variants) {
    std::vector<std::vector<std::uint32_t>> allowed;
    for (const auto& parameter : parameters()) {
      allowed.push_back(indices_of(variant.values.at(parameter.name), parameter));
    }
    auto constraints = compile(variant.constraints, description, constants);
    std::ranges::copy(description.conditions, std::back_inserter(constraints));
    variants_.emplace_back(variant.name, parameters(), std::move(allowed), std::move(constraints));
  }
  Random random(0);
  for (const auto& variant : variants_) {
    if (variant.sample(random)) inhabited_.push_back(&variant);
  }
}

SpaceSizes ConstrainedSpace::sizes() const {
  SpaceSizes sizes;
  for (const auto& variant : variants_) {
    const auto size = sizes.variants.emplace_back(variant.size());
    sizes.distinct = {sizes.distinct.count + size.count, sizes.distinct.exact && size.exact};
  }
  if (variants_.size() > 1 &&
      std::ranges::max(sizes.variants, {}, &SpaceSize::count).count > most_listed)
    sizes.distinct.exact = false;
  if (sizes.distinct.exact && variants_.size() > 1) {
    sizes.distinct.count = 0;
    for (const auto cursor = enumerate(); cursor();) ++sizes.distinct.count;
  }
  return sizes;
}

bool ConstrainedSpace::contains(const Point& point) const {
  return std::ranges::any_of(inhabited_, [&](const Variant* v) { return v->contains(point); });
}

Space::Cursor ConstrainedSpace::enumerate() const {
  return [this, at = inhabited_.begin(), cursor = Cursor()]() mutable -> std::optional<Point> {
    for (; at != inhabited_.end(); ++at, cursor = nullptr) {
      if (!cursor) cursor = (*at)->enumerate();
      while (auto point = cursor()) {
        const auto has_it = [&](const Variant* earlier) { return earlier->contains(*point); };
        if (std::none_of(inhabited_.begin(), at, has_it)) return point;
      }
    }
    return std::nullopt;
  };
}

std::optional<Point> ConstrainedSpace::sample(Random& random) const {
  return inhabited_.empty() ? std::nullopt : random.pick(inhabited_)->sample(random);
}

std::optional<Point> ConstrainedSpace::repair(const Point& point,
                                              std::optional<std::size_t> keep) const {
  std::optional<Point> closest;
  int fewest = static_cast<int>(point.size()) + 1;
  for (const auto* variant : inhabited_) {
    for (int changes = 0; changes <= most_repairs && changes < fewest; ++changes) {
      auto repaired = variant->repair(point, keep, changes);
      if (!repaired) continue;
      int differences = 0;
      for (std::size_t p = 0; p < point.size(); ++p)
        differences += (*repaired)[p] != point[p] ? 1 : 0;
      if (differences < fewest) {
        fewest = differences;
        closest = std::move(repaired);
      }
      break;
    }
  }
  return closest;
}

std::vector<double> ConstrainedSpace::features(const Point& point) const {
  std::vector<Operand> operands;
  for (std::size_t p = 0; p < point.size(); ++p) {
    operands.push_back(as_operand(parameters()[p].values[point[p]]));
  }
  std::vector<double> values;
  for (const auto& feature : features_) {
    try {
      values.push_back(as_real(feature.evaluate(operands)));
    } catch (const ArithmeticError&) {
      values.push_back(0);  // a user's space may hold a zero that a feature divides by
    }
  }
  return values;
}

}  // namespace tuner
