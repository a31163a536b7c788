// Speed against size, from a result's times at several shapes.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "tuner/core/dispatch_table.hpp"
#include "tuner/core/problem.hpp"

namespace tuner::app {

struct CurvePoint {
  std::string label;
  double size = 0;        // in operations or bytes, or else the product of the shape's sizes
  double default_ms = 0;  // 0 if the defaults fail
  double ms = 0;
  double speed = 0;
};

struct Curve {
  std::string unit;                // of the speeds
  std::vector<CurvePoint> points;  // the smallest first
};

// Of a shape in a table of this problem.
std::string label_of(const Problem& problem, const Shape& shape);

// If all shapes get this set, or else each its own.
Curve curve_of(const Problem& problem, const DispatchTable& table, std::optional<int> set);

// Of a winner's table, which may be null. There are none for a single shape.
std::optional<Speedups> speedups_of(const DispatchTable* table);

// With the geometric mean and the worst of the speed-ups.
nlohmann::json curve_json(const Problem& problem, const DispatchTable& table,
                          std::optional<int> set);

}  // namespace tuner::app
