// A space given by values and constraints: the union of one or more variants.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tuner/space/variant.hpp"

namespace tuner {

struct VariantDescription {
  std::string name;
  std::map<std::string, std::vector<Value>> values;  // for every parameter
  std::vector<std::string> constraints;
};

struct SpaceDescription {
  std::vector<std::string> parameters;
  std::vector<VariantDescription> variants;
  std::vector<std::string> features;
  std::vector<Expression> conditions;  // constraints of every variant, over `parameters`
};

struct SpaceSizes {
  std::vector<SpaceSize> variants;
  SpaceSize distinct;  // variants may overlap
};

class ConstrainedSpace final : public Space {
 public:
  // Expressions may name the constants. Throws InputError.
  ConstrainedSpace(const SpaceDescription& description, const NamedValues& constants);
  ConstrainedSpace(const ConstrainedSpace&) = delete;
  ConstrainedSpace& operator=(const ConstrainedSpace&) = delete;

  [[nodiscard]] const std::vector<Variant>& variants() const { return variants_; }
  [[nodiscard]] SpaceSizes sizes() const;

  [[nodiscard]] bool contains(const Point& point) const override;
  [[nodiscard]] Cursor enumerate() const override;

  // Each variant is as likely as any other. Within one, the parameters are drawn in their order,
  // each among the values that the earlier ones leave.
  [[nodiscard]] std::optional<Point> sample(Random& random) const override;
  [[nodiscard]] std::optional<Point> repair(const Point& point,
                                            std::optional<std::size_t> keep) const override;
  [[nodiscard]] std::vector<double> features(const Point& point) const override;

 private:
  std::vector<Variant> variants_;
  std::vector<const Variant*> inhabited_;
  std::vector<Expression> features_;
};

}  // namespace tuner
