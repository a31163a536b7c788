// How two of a user's buffers are compared.
#pragma once

#include "kernels/source/elements.hpp"

namespace tuner::kernels::source {

struct Tolerance {
  enum class Method { relative, absolute, summed };

  Method method = Method::relative;
  std::optional<double> threshold;  // else 1e-3, and none for integers

  [[nodiscard]] bool is_exact_for(const ElementType& type) const {
    return type.kind != ElementType::Kind::real && !threshold;
  }
  [[nodiscard]] std::string text(const ElementType& type) const;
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

}  // namespace tuner::kernels::source
