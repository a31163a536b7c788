// How a candidate's buffer is compared with the reference's.
#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <string>

#include "kernels/spec/elements.hpp"

namespace tuner::kernels::spec {

// What the file says. If it says nothing, a buffer may be off by what rounding explains.
struct Tolerance {
  enum class Method { relative, absolute, summed, close };

  // `close` is absolute, with this share of the reference's element on top, as numpy.allclose.
  static constexpr double share_when_close = 1e-5;

  std::optional<Method> method;
  std::optional<double> threshold;
  bool loosens_integers = false;

  [[nodiscard]] bool applies_to(const ElementType& type) const {
    return type.is_real() ? method || threshold : threshold && loosens_integers;
  }
  [[nodiscard]] double limit() const { return threshold.value_or(1e-3); }
  [[nodiscard]] std::string text() const;  // "0.001, relative"
};

enum class Comparison { elements, sum, unordered };

// A buffer in the form in which it is compared: as it is, summed, or sorted.
class Output {
 public:
  // Where `poison` is not empty, the scalars that are still as there were not written. They are
  // left out of a sum, and count as 0 in a sorted buffer. Both spans must outlive this object.
  Output(const Layout& layout, Comparison comparison, std::span<const std::byte> buffer,
         std::span<const std::byte> poison = {});

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] Comparison comparison() const { return comparison_; }
  [[nodiscard]] std::span<const std::byte> bytes() const {
    return comparison_ == Comparison::elements ? buffer_ : bytes_of(changed_);
  }
  [[nodiscard]] std::size_t scalars() const { return layout_.scalars_in(bytes().size()); }

  // Of a scalar of bytes().
  [[nodiscard]] bool is_unwritten(const Member& member, std::size_t offset) const {
    return comparison_ == Comparison::elements && is_poison(member, offset);
  }

  // Calls visit(scalar's index, value) for each of a member's scalars that has been written.
  void for_each_written(std::size_t index, auto&& visit) const {
    const auto& member = layout_.members[index];
    layout_.read(member, bytes(), [&, count = layout_.members.size()](std::size_t i, double value) {
      if (!is_unwritten(member, i * layout_.stride + member.offset))
        visit(i * count + index, value);
    });
  }

 private:
  [[nodiscard]] bool is_poison(const Member& member, std::size_t offset) const {
    if (poison_.empty() || buffer_[offset] != poison_[offset]) return false;
    return std::memcmp(&buffer_[offset], &poison_[offset], member.type.scalar_bytes) == 0;
  }
  void sum();
  void sort();

  Layout layout_;
  Comparison comparison_;
  std::span<const std::byte> buffer_;
  std::span<const std::byte> poison_;
  std::string changed_;
};

// What the reference gave, in the form of an Output.
struct Expectation {
  std::span<const std::byte> bytes;
  // Of each scalar's error; infinite where it is not compared. There are none if the reference left
  // the buffer as it was, and then only the last bits may differ.
  std::span<const double> bounds;
  double allowance = 0;  // for the sum of the errors that exceed their bounds
};

struct Judgement {
  std::optional<std::string> fault;  // the first scalar that is too far off; follows a name
  double largest_error = 0;          // among the others
};

// NaN matches NaN.
Judgement judge(const Output& output, const Expectation& expectation);

// For a buffer that differs element by element: the setting under which it would agree, in a
// sentence that follows the fault. It is empty if there is none.
std::string other_comparison(const Output& output, const Expectation& expectation,
                             std::span<const std::byte> poison);

}  // namespace tuner::kernels::spec
