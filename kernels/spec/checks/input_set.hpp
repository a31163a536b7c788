// The inputs on which a user's kernel is checked. The file's own can hide a bug: a constant hides a
// wrong index, and positive values a wrong sign. So there are further sets, which any worker can
// make from the file's data and a short description.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tuner/core/value.hpp"

namespace tuner::kernels::spec {

// How one argument is filled in a set other than the file's.
enum class Fill : char {
  as_file = 'f',
  any_sign = 's',
  same_range = 'r',  // as the file's values have
  poison = 'p',      // the reference does not read it

  // To find out whether the reference reads it: random, and different from run to run.
  probe = 'u',
};

// A request's shape. That of the file's own inputs, under the kernel as it is, is empty.
struct InputSet {
  enum class Values {
    file,
    random,          // of both signs, with huge numbers beyond each buffer
    negative,        // with hugely negative ones beyond, and as poison
    tiny,            // as `random`, but tiny in the buffers that are updated
    whole,           // ±1 and ±2, whose sums are exact in any order
    positive_whole,  // 1 and 2, of which none cancel
    zeros,           // as `random`, but some reals are exactly 0
    extreme,         // a kernel that indexes memory by its inputs crashes on these
  };

  enum class Build { plain, promoted, reversed };  // see rewrite.hpp

  InputSet() = default;
  explicit InputSet(const Shape& shape);

  [[nodiscard]] Shape shape() const;
  [[nodiscard]] Fill fill(std::size_t argument) const {
    return argument < fills.size() ? Fill{fills[argument]} : Fill::as_file;
  }
  [[nodiscard]] bool has(Fill wanted) const {
    return fills.find(static_cast<char>(wanted)) != std::string::npos;
  }
  [[nodiscard]] bool is_varied(std::size_t argument) const {
    return fill(argument) == Fill::any_sign || fill(argument) == Fill::same_range;
  }
  [[nodiscard]] bool is_target(std::size_t argument) const {
    return argument < targets.size() && targets[argument] == '1';
  }
  [[nodiscard]] bool is_apart(std::size_t argument) const {
    return argument < apart.size() && apart[argument] == '1';
  }
  [[nodiscard]] bool has_targets() const { return targets.find('1') != std::string::npos; }
  [[nodiscard]] InputSet with(std::size_t argument, Fill wanted) const;
  [[nodiscard]] InputSet with(Values wanted) const;

  // Whether the run's outputs become the expected ones. Else they are compared with those.
  [[nodiscard]] bool is_kept() const { return is_reference && build != Build::reversed; }
  [[nodiscard]] bool is_whole() const {
    return values == Values::whole || values == Values::positive_whole;
  }

  // A candidate's plain run on random inputs, unless the reference depends on its surroundings.
  [[nodiscard]] bool runs_on_leftover_scratch() const {
    return values == Values::random && build == Build::plain && has_huge_guards && !goes_on &&
           !is_reference;
  }
  [[nodiscard]] std::string description() const;  // "random inputs with some zeros"
  [[nodiscard]] std::string attachment() const;   // that holds the reference's outputs
  static std::vector<std::string> all_attachments();

  Values values = Values::file;
  std::string fills;    // a Fill for each argument
  std::string targets;  // of tiny values or zeros: '1' for each argument that gets them
  std::string apart;    // '1' for each that is varied differently from another with the same data
  bool has_huge_guards = true;  // else NaN, as around the file's

  // Zeros go to all members of the targets, or in one of the further sets to this member alone.
  struct OwnZeros {
    std::size_t member = 0;
    std::size_t slot = 0;  // of its attachment

    // In a short buffer the elements take turns: those with index % period == phase are zero.
    std::size_t period = 0;
    std::size_t phase = 0;
  };
  static constexpr std::size_t most_own_zeros = 12;
  std::optional<OwnZeros> own_zeros;
  bool has_single_zero = false;  // in the target; else about a quarter of its values

  // The random inputs go on beyond each buffer, differently in each run, and the poison is huge.
  // The same outputs are expected as without.
  bool goes_on = false;

  Build build = Build::plain;
  bool is_reference = false;     // it runs the reference
  bool corrects_bounds = false;  // of the plain run, by a promoted one; see own_error.hpp
};

}  // namespace tuner::kernels::spec
