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

  [[nodiscard]] bool is_real() const { return kind == Kind::real; }
  [[nodiscard]] std::string scalar_name() const;  // "float", "int32"

  // Half the gap between 1 and the next number; 0 for integers.
  [[nodiscard]] double roundoff() const;

  // Of one scalar.
  [[nodiscard]] double read(const std::byte* place) const;
  [[nodiscard]] std::int64_t read_whole(const std::byte* place) const;
  void write(double number, std::byte* place) const;

  // Of one scalar. An integer that is too wide wraps around.
  void store(const Operand& number, char* place) const;

  // Poisons what is computed from it, and changes under any arithmetic: for real numbers it is a
  // signalling NaN. Each `mark` gives another, so a copy from one guard zone to the next shows.
  [[nodiscard]] std::vector<std::byte> guard(std::size_t mark) const;
};

// T1's names ("uint16", "float4"), and the scalar ones of OpenCL C.
std::optional<ElementType> parse_element_type(const std::string& name);

// One scalar of an element.
struct Member {
  ElementType type;
  std::size_t offset = 0;
  double roundoff = type.roundoff();  // of the arithmetic that gave its values
};

// Where a buffer's numbers lie. Padding belongs to no member.
struct Layout {
  explicit Layout(const ElementType& type);
  explicit Layout(const std::vector<ElementType>& fields);  // aligned as in a struct of OpenCL C

  [[nodiscard]] std::size_t scalars_in(std::size_t bytes) const {
    return bytes / stride * members.size();
  }
  [[nodiscard]] bool has_reals() const;

  // Calls visit(member's index, scalar's index, its offset in the buffer) for each scalar.
  void for_each(std::size_t bytes, const auto& visit) const {
    for (std::size_t start = 0, scalar = 0; start + stride <= bytes; start += stride) {
      for (std::size_t i = 0; i < members.size(); ++i)
        visit(i, scalar++, start + members[i].offset);
    }
  }

  std::vector<Member> members;
  std::size_t stride = 0;
  bool is_struct = false;
};

inline std::span<const std::byte> bytes_of(const std::string& data) {
  return std::as_bytes(std::span(data));
}

inline std::byte* start_of(std::string& data) { return reinterpret_cast<std::byte*>(data.data()); }

}  // namespace tuner::kernels::source
