// How a native kernel is built and launched. The workers, `run` and the exported host code all
// follow the same file in configs/, so users run what was timed. docs/architecture.md has its form.
#pragma once

#include <cstdint>

#include "kernels/spec/sequence.hpp"

namespace tuner::kernels::native {

// What a problem builds, whatever the parameters are.
struct Variant {
  std::string recipe;  // "solvers/getrf"
  NamedValues definitions;
  std::vector<std::uint32_t> table;  // constant data for the kernels

  [[nodiscard]] std::string source() const;  // without any definitions

  // Of all that a timing depends on.
  [[nodiscard]] std::string fingerprint() const;
};

enum class Type { buffer, int32, int64, uint64, real, scratch, table };

struct Slot {
  Type type = Type::buffer;
  std::string name;
  std::optional<std::int64_t> unbatched;  // its value in a call that is no batch, which omits it

  [[nodiscard]] bool is_integer() const {
    return type == Type::int32 || type == Type::int64 || type == Type::uint64;
  }
};

struct Formula {
  std::string name;
  Expression expression;
};

// What a recipe makes of one call.
struct Launches {
  std::vector<spec::Dispatch> setup;
  std::vector<spec::Dispatch> run;
  std::map<std::string, std::int64_t> integers;     // by slot
  std::map<std::string, std::int64_t> least_bytes;  // of scratch buffers, and those with an extent
};

struct Recipe {
  // A program that is made for one size takes it from `sizes`.
  Recipe(const Variant& variant, const Configuration& set, const Shape& sizes);

  // None if the requirement rules the call out. Throws CandidateFailure.
  [[nodiscard]] std::optional<Launches> launches_of(const Shape& integers) const;

  std::string definitions;  // the lines that go before the variant's source
  std::vector<std::string> about;
  NamedValues constants;
  std::vector<Slot> slots;  // the caller's arguments, then scratch buffers and the table
  std::vector<Formula> values;
  std::vector<Formula> extents;  // the elements that the caller's buffers must have
  std::vector<Formula> scratch_bytes;
  std::vector<Formula> expectations;  // what arguments must be in the call after this one
  std::optional<Expression> requirement;
  std::optional<spec::Sequence> setup;
  std::optional<spec::Sequence> launches;
};

}  // namespace tuner::kernels::native
