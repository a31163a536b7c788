// The types of the numbers in a user's buffers.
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
  bool is_padded = false;   // the last of them is then undefined

  [[nodiscard]] std::size_t bytes() const { return scalar_bytes * scalars; }

  [[nodiscard]] bool can_hold(double number) const;

  // By the index of a scalar. Padding reads as 0.
  [[nodiscard]] double read(std::span<const std::byte> data, std::size_t index) const;
  [[nodiscard]] bool is_padding(std::size_t index) const {
    return is_padded && index % scalars == scalars - 1;
  }

  // Of one scalar. An integer that is too wide wraps around.
  void store(const Operand& number, char* place) const;

  // Poisons what is computed from it, and changes under any arithmetic: for real numbers it is a
  // signalling NaN. Each `mark` gives another, so a copy from one guard zone to the next shows.
  [[nodiscard]] std::vector<std::byte> guard(std::size_t mark) const;
};

// T1's names ("uint16", "float4"), and the scalar ones of OpenCL C.
std::optional<ElementType> parse_element_type(const std::string& name);

std::size_t count_nans(const ElementType& type, std::span<const std::byte> data);

}  // namespace tuner::kernels::source
