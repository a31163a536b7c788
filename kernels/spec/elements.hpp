// The types of the numbers in a user's buffers.
#pragma once

#include <cstddef>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tuner/core/parallel.hpp"
#include "tuner/space/expression.hpp"

namespace tuner::kernels::spec {

template <typename Real>
double load(const std::byte* place) {
  Real value;
  std::memcpy(&value, place, sizeof value);
  return value;
}

struct ElementType {
  enum class Kind { integer, natural, real };

  Kind kind = Kind::real;
  std::size_t scalar_bytes = 4;
  std::size_t scalars = 1;  // as stored, so 4 for a vector of 3
  bool is_padded = false;   // the last of them is then undefined

  [[nodiscard]] std::size_t bytes() const { return scalar_bytes * scalars; }

  [[nodiscard]] bool can_hold(double number) const;

  [[nodiscard]] bool is_real() const { return kind == Kind::real; }
  template <typename Real>
  [[nodiscard]] bool is() const {
    return is_real() && scalar_bytes == sizeof(Real);
  }
  [[nodiscard]] std::string scalar_name() const;  // "float", "int32"
  [[nodiscard]] std::string name() const;         // "float", "a vector of 4 int32"

  // Half the gap between 1 and the next number; 0 for integers.
  [[nodiscard]] double roundoff() const;

  // Of one scalar.
  [[nodiscard]] double read(const std::byte* place) const {
    if (is<float>()) return load<float>(place);
    return is<double>() ? load<double>(place) : read_any(place);
  }
  [[nodiscard]] double read_any(const std::byte* place) const;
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

// Of a type as OpenCL C names it, or of what it points to. It is empty unless the name is one of
// the language's own for a number or a vector.
std::optional<ElementType> built_in_type(const std::string& declared);

// A vector of 3 as CUDA stores it.
std::optional<ElementType> without_padding(std::optional<ElementType> type);

// Scalar by scalar.
std::string converted(const std::string& numbers, const ElementType& from, const ElementType& to);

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

  // Calls visit(element's index, value) for one member of each element. A buffer can have 10^8, so
  // the usual types get loops of their own.
  void read(const Member& member, std::span<const std::byte> bytes, auto&& visit) const {
    const auto loop = [&, step = stride, count = bytes.size() / stride](const auto& value_at) {
      const std::byte* place = bytes.data() + member.offset;
      for (std::size_t i = 0; i < count; ++i, place += step) visit(i, value_at(place));
    };
    if (member.type.is<float>()) return loop([](auto* at) { return load<float>(at); });
    if (member.type.is<double>()) return loop([](auto* at) { return load<double>(at); });
    loop([&](auto* at) { return member.type.read(at); });
  }

  // The same on several threads, and so in no order.
  void read_in_parts(const Member& member, std::span<const std::byte> bytes,
                     const auto& visit) const {
    in_parts(bytes.size() / stride, [&](std::size_t begin, std::size_t end) {
      read(member, bytes.subspan(begin * stride, (end - begin) * stride),
           [visit, begin](std::size_t i, double value) { visit(begin + i, value); });
    });
  }

  // Replaces one member of each element by change(element's index, value), in no order.
  void transform(const Member& member, std::span<std::byte> bytes, const auto& change) const {
    const auto store = [step = stride, start = bytes.data() + member.offset](std::size_t i,
                                                                             auto value) {
      std::memcpy(start + i * step, &value, sizeof value);
    };
    if (member.type.is<float>())
      return read_in_parts(member, bytes,
                           [=](auto i, double x) { store(i, static_cast<float>(change(i, x))); });
    if (member.type.is<double>())
      return read_in_parts(member, bytes, [=](auto i, double x) { store(i, change(i, x)); });
    read_in_parts(member, bytes, [&](std::size_t i, double x) {
      // A long integer would not survive the way through a double.
      if (const double y = change(i, x); y != x)
        member.type.write(y, &bytes[i * stride + member.offset]);
    });
  }

  std::vector<Member> members;
  std::size_t stride = 0;
  bool is_struct = false;
};

inline std::span<const std::byte> bytes_of(const std::string& data) {
  return std::as_bytes(std::span(data));
}

inline std::span<std::byte> writable_bytes_of(std::string& data) {
  return std::as_writable_bytes(std::span(data));
}

inline std::byte* start_of(std::string& data) { return reinterpret_cast<std::byte*>(data.data()); }

}  // namespace tuner::kernels::spec
