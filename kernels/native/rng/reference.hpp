// The generators on the host, written plainly: what the kernels are checked against.
#pragma once

#include <optional>
#include <span>

#include "kernels/native/rng/generator.hpp"

namespace tuner::kernels::native {

using Words = std::vector<std::uint32_t>;

// Each fills in four words for each chunk, from chunk number `first` on.
void counter_words(const Draw& draw, std::uint64_t first, Words& words);
void recurrence_words(const Draw& draw, std::uint64_t first, Words& words);
void twister_words(const Draw& draw, std::uint64_t first, Words& words);

// Fills in one dimension's coordinates from point number `first` on, as fractions of 2^64.
void sobol_fractions(const Draw& draw, std::uint64_t dimension, std::uint64_t first,
                     std::vector<std::uint64_t>& fractions);

// The kernels' tables; their sources say what is in them.
Words jump_table(const Engine& engine);
Words sobol_table(std::uint64_t dimensions);

// MTGP's parameters are published with rocRAND and with cuRAND, and the two differ.
struct MtgpSets {
  std::string header;  // empty if neither is installed
  Words table;
  std::size_t count = 0;
};

inline constexpr std::size_t mtgp_length = 351;  // words of a state

const MtgpSets& mtgp_sets();

struct PoissonTable {
  std::uint32_t least = 0;
  Words bounds;  // a power of two of them
};

PoissonTable poisson_table(double lambda);

// The part of the draw's output that begins at its value number `at`.
std::vector<std::byte> reference_values(const Draw& draw, std::uint64_t at, std::uint64_t count);

// Integers and uniform numbers must be the same bits; the others may differ by their rounding.
std::optional<std::string> compare_values(const Distribution& distribution, std::uint64_t at,
                                          std::span<const std::byte> got,
                                          std::span<const std::byte> wanted);

}  // namespace tuner::kernels::native
