// Makes the arguments' data for a set of inputs, and the variations that the reference is tried on.
#pragma once

#include <string>
#include <vector>

#include "kernels/spec/checks/input_set.hpp"
#include "kernels/spec/kernel_spec.hpp"

namespace tuner::kernels::spec {

// The host's copy of one argument.
struct HostArgument {
  Layout layout;
  std::string data;              // of a scalar or a vector
  std::vector<std::byte> guard;  // what lies beyond a vector
  bool is_poisoned = false;
};

using Inputs = std::vector<HostArgument>;

// `round` gives other values of the same kind.
Inputs make_inputs(const std::vector<Argument>& arguments, const Inputs& file, const InputSet& set,
                   std::uint64_t round = 0);

// The same inputs, but for what a right kernel does not read: the guards, and poisoned buffers.
Inputs with_other_surroundings(Inputs inputs, const InputSet& set);

// With zeros again in the poisoned buffers that the file does not call WriteOnly, since no poison
// is false. It is empty if there are none.
std::optional<Inputs> with_zeros_for_poison(const std::vector<Argument>& arguments,
                                            const Inputs& inputs, const InputSet& set);

// A guard for a set that goes on: further values like the buffer's own. A distance or a test of a
// range would hide huge ones.
std::vector<std::byte> continuation(const Argument& argument, const HostArgument& file, Fill fill,
                                    std::uint64_t seed);

// For a promoted run: with each real scalar changed by a float's rounding or a few. It is empty if
// there are none.
std::optional<Inputs> with_scalars_nudged(const std::vector<Argument>& arguments,
                                          const Inputs& inputs);

// With each real of the vectors changed by about this many roundings.
inline constexpr double nudge_roundoffs = 2.5;
Inputs nudged(const std::vector<Argument>& arguments, Inputs inputs, const InputSet& set,
              std::uint64_t seed);

// What the rounding errors of a kernel's sums depend on.
struct InputTraits {
  double scalars = 0;     // no sum has more terms, unless it uses some twice
  double usual_term = 0;  // the size of an input, or of a product of two; 0 without reals
  bool has_halves = false;
  bool repeats_values = false;  // so that errors repeat too
};

InputTraits traits_of(const std::vector<Argument>& arguments, const Inputs& inputs);

}  // namespace tuner::kernels::spec
