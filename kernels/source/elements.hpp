// The numbers in a user's buffers: their types, and how two buffers are compared.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tuner/space/expression.hpp"

namespace tuner::kernels::source {

struct ElementType {
  enum class Kind { integer, natural, real };

  Kind kind = Kind::real;
  std::size_t scalar_bytes = 4;
  std::size_t scalars = 1;  // as stored, so 4 for a vector of 3

  [[nodiscard]] std::size_t bytes() const { return scalar_bytes * scalars; }

  // Of one scalar. An integer that is too wide wraps around.
  void store(const Operand& number, char* place) const;

  // Poisons what is computed from it, and changes under any arithmetic: for real numbers it is a
  // signalling NaN. Each `mark` gives another, so a copy from one guard zone to the next shows.
  [[nodiscard]] std::vector<std::byte> guard(std::size_t mark) const;
};

// T1's names ("uint16", "float4"), and the scalar ones of OpenCL C.
std::optional<ElementType> parse_element_type(const std::string& name);

struct Tolerance {
  enum class Method { relative, absolute, summed };

  Method method = Method::relative;
  std::optional<double> threshold;  // else 1e-3, and none for integers

  [[nodiscard]] std::string text() const;
};

// Judges buffers against one that is right.
class Expectation {
 public:
  Expectation(ElementType type, std::string expected, Tolerance tolerance);

  // The first element that is too far off. NaN matches NaN.
  [[nodiscard]] std::optional<std::string> fault_in(std::span<const std::byte> actual) const;

 private:
  ElementType type_;
  std::string expected_;
  Tolerance tolerance_;
  double least_scale_ = 0;
};

std::size_t count_nans(const ElementType& type, std::span<const std::byte> data);

}  // namespace tuner::kernels::source
