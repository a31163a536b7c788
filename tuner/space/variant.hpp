// One part of a constrained space: some of each parameter's values, and constraints over them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tuner/space/expression.hpp"
#include "tuner/space/space.hpp"

namespace tuner {

struct SpaceSize {
  double count = 0;
  bool exact = true;  // else estimated by sampling
};

class Variant {
 public:
  // `allowed` holds, for each parameter, ascending indices into its values. The parameters must
  // outlive the variant.
  Variant(std::string name, const std::vector<Parameter>& parameters,
          std::vector<std::vector<std::uint32_t>> allowed, std::vector<Expression> constraints);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool contains(const Point& point) const;
  [[nodiscard]] Space::Cursor enumerate() const;
  [[nodiscard]] std::optional<Point> sample(Random& random) const;
  [[nodiscard]] SpaceSize size() const;

  // Changes at most `changes` parameters, besides those whose value this variant lacks.
  [[nodiscard]] std::optional<Point> repair(Point point, std::optional<std::size_t> keep,
                                            int changes) const;

 private:
  class Walk;

  // A point, with its values laid out as the constraints read them.
  struct Assignment {
    Point point;
    std::vector<Operand> operands;
  };

  [[nodiscard]] Assignment assignment(const Point& point) const;
  void assign(Assignment& assignment, std::size_t parameter, std::uint32_t index) const;
  [[nodiscard]] bool allows(std::size_t parameter, std::uint32_t index) const;
  [[nodiscard]] bool holds_at(std::size_t parameter, const Assignment& assignment) const;
  [[nodiscard]] const Expression* first_broken(const Assignment& assignment) const;
  bool draw(Assignment& assignment, Random& random) const;
  bool mend(Assignment& assignment, std::vector<bool>& fixed, int changes) const;
  [[nodiscard]] std::vector<std::uint32_t> closest_first(std::size_t parameter,
                                                         std::uint32_t index) const;

  std::string name_;
  const std::vector<Parameter>* parameters_;
  std::vector<std::vector<std::uint32_t>> allowed_;
  // By the last parameter that they read, so that a partial assignment fails as early as it can.
  std::vector<std::vector<Expression>> constraints_;
};

}  // namespace tuner
