// Marsaglia's xorwow, and L'Ecuyer's lfsr113, mrg32k3a and mrg31k3p; see recurrences.cl for jumps.
#include <array>
#include <bitset>
#include <memory>

#include "kernels/native/rng/reference.hpp"

namespace tuner::kernels::native {
namespace {

using State = std::array<std::uint32_t, 6>;

constexpr std::size_t table_entries = 100;
constexpr std::uint32_t usual_seed = 12345;

class Recurrence {
 public:
  virtual ~Recurrence() = default;

  [[nodiscard]] virtual State seeded(std::uint64_t seed) const = 0;
  virtual std::uint32_t next(State& state) const = 0;
  [[nodiscard]] virtual std::vector<State> jumps() const = 0;
  [[nodiscard]] virtual State jumped(State state, const State& jump, int exponent) const = 0;

 protected:
  static std::uint64_t stirred(std::uint64_t seed, std::size_t word) {
    return mixed(seed * (2 * word + 1));
  }
};

// The first five words are linear over bits; the sixth counts in steps of `weyl`.
class OverBits : public Recurrence {
 public:
  OverBits(std::size_t degree, std::uint32_t weyl) : degree_(degree), weyl_(weyl) {}

  [[nodiscard]] std::vector<State> jumps() const override {
    const auto modulus = characteristic();
    std::vector<State> all(table_entries);
    Polynomial power(2);
    for (auto& jump : all) {
      Polynomial square;
      for (std::size_t i = 0; i < degree_; ++i) {
        jump.at(i / 32) |= power[i] ? 1U << (i % 32) : 0;
        square[2 * i] = power[i];
      }
      for (auto i = 2 * degree_; i >= degree_; --i) {
        if (square[i]) square ^= modulus << (i - degree_);
      }
      power = square;
    }
    return all;
  }

  [[nodiscard]] State jumped(State state, const State& jump, int exponent) const override {
    State sum{0, 0, 0, 0, 0, state[5] + (exponent < 32 ? weyl_ << exponent : 0)};
    for (std::size_t power = 0; power < degree_; ++power, next(state)) {
      if ((jump[power / 32] >> (power % 32) & 1U) == 0) continue;
      for (std::size_t i = 0; i < 5; ++i) sum[i] ^= state[i];
    }
    return sum;
  }

 private:
  using Polynomial = std::bitset<321>;

  // By Berlekamp and Massey's algorithm, from one bit of the outputs.
  [[nodiscard]] Polynomial characteristic() const {
    auto state = seeded(0);
    Polynomial latest;  // the newest bit first
    Polynomial connection(1);
    Polynomial before(1);
    for (std::size_t seen = 0, length = 0; seen < 2 * degree_; ++seen) {
      const auto output = next(state);
      latest = latest << 1 | Polynomial((output - state[5]) >> 31U);
      before <<= 1;
      if ((latest & connection).count() % 2 == 0) continue;
      connection ^= before;
      if (2 * length > seen) continue;
      length = seen + 1 - length;
      before ^= connection;
    }
    Polynomial reversed;
    for (std::size_t i = 0; i <= degree_; ++i) reversed[i] = connection[degree_ - i];
    return reversed;
  }

  std::size_t degree_;
  std::uint32_t weyl_;
};

class Xorwow final : public OverBits {
 public:
  Xorwow() : OverBits(160, weyl) {}

  [[nodiscard]] State seeded(std::uint64_t seed) const override {
    State state{123456789, 362436069, 521288629, 88675123, 5783321, 6615241};
    for (std::size_t i = 0; i < state.size(); ++i)
      state[i] ^= static_cast<std::uint32_t>(stirred(seed, i));
    return state;
  }

  std::uint32_t next(State& s) const override {
    const auto t = s[0] ^ (s[0] >> 2U);
    s = {s[1], s[2], s[3], s[4], s[4] ^ (s[4] << 4U) ^ t ^ (t << 1U), s[5] + weyl};
    return s[4] + s[5];
  }

 private:
  static constexpr std::uint32_t weyl = 362437;
};

class Lfsr113 final : public OverBits {
 public:
  Lfsr113() : OverBits(113, 0) {}

  [[nodiscard]] State seeded(std::uint64_t seed) const override {
    State state{};
    for (std::size_t i = 0; i < 4; ++i)
      state[i] = (usual_seed ^ static_cast<std::uint32_t>(stirred(seed, i))) | 0x1000U;
    return state;
  }

  std::uint32_t next(State& s) const override {
    constexpr std::array<std::array<unsigned, 3>, 4> components{
        {{31, 6, 18}, {29, 2, 2}, {28, 13, 7}, {25, 3, 13}}};
    for (std::size_t i = 0; i < components.size(); ++i) {
      const auto [degree, tap, step] = components[i];
      const auto live = s[i] >> (32 - degree) << (32 - degree);
      s[i] = (live << step) ^ (((s[i] << tap) ^ s[i]) >> (degree - step));
    }
    return s[0] ^ s[1] ^ s[2] ^ s[3];
  }
};

// Two components, in each of which a new word is the last three, oldest first, times `factors`.
template <std::uint32_t first_modulus, std::uint32_t second_modulus>
class Combined final : public Recurrence {
 public:
  explicit Combined(const State& factors) : factors_(factors) {}

  [[nodiscard]] State seeded(std::uint64_t seed) const override {
    State state{};
    for (std::size_t i = 0; i < state.size(); ++i)
      state[i] =
          usual_seed + static_cast<std::uint32_t>(stirred(seed, i) % (second_modulus - usual_seed));
    return state;
  }

  std::uint32_t next(State& s) const override {
    std::array<std::uint32_t, 2> made{};
    for (std::size_t i = 0; i < s.size(); ++i)
      made[i / 3] = plus_product(made[i / 3], s[i], factors_[i], i);
    s = {s[1], s[2], made[0], s[4], s[5], made[1]};
    return made[0] - made[1] + (made[0] > made[1] ? 0 : first_modulus);
  }

  [[nodiscard]] std::vector<State> jumps() const override {
    std::vector<State> all{{0, 1, 0, 0, 1, 0}};
    while (all.size() < table_entries) all.push_back(squared(all.back()));
    return all;
  }

  [[nodiscard]] State jumped(State state, const State& jump, int /*exponent*/) const override {
    State sum{};
    for (std::size_t power = 0; power < 3; ++power, next(state)) {
      for (std::size_t i = 0; i < sum.size(); ++i)
        sum[i] = plus_product(sum[i], state[i], jump[i / 3 * 3 + power], i);
    }
    return sum;
  }

 private:
  static std::uint32_t plus_product(std::uint64_t sum, std::uint64_t a, std::uint64_t b,
                                    std::size_t word) {
    sum += a * b;
    return static_cast<std::uint32_t>(word < 3 ? sum % first_modulus : sum % second_modulus);
  }

  // By Horner's rule, where x^3 stands for the factors.
  [[nodiscard]] State squared(const State& polynomial) const {
    State sum{};
    for (std::size_t power = 3; power-- > 0;) {
      const auto old = sum;
      for (std::size_t i = 0; i < sum.size(); ++i) {
        const auto base = i / 3 * 3;
        sum[i] = plus_product(i == base ? 0 : old[i - 1], old[base + 2], factors_[i], i);
        sum[i] = plus_product(sum[i], polynomial[base + power], polynomial[i], i);
      }
    }
    return sum;
  }

  State factors_;
};

std::unique_ptr<Recurrence> recurrence_of(const Engine& engine) {
  if (engine.name == "xorwow") return std::make_unique<Xorwow>();
  if (engine.name == "lfsr113") return std::make_unique<Lfsr113>();
  if (engine.name == "mrg31k3p") {
    return std::make_unique<Combined<2147483647, 2147462579>>(
        State{129, 4194304, 0, 32769, 0, 32768});
  }
  constexpr std::uint32_t first = 4294967087;
  constexpr std::uint32_t second = 4294944443;
  return std::make_unique<Combined<first, second>>(
      State{first - 810728, 1403580, 0, second - 1370589, 0, 527612});
}

}  // namespace

Words jump_table(const Engine& engine) {
  Words table;
  for (const auto& jump : recurrence_of(engine)->jumps())
    table.insert(table.end(), jump.begin(), jump.end());
  return table;
}

void recurrence_words(const Draw& draw, std::uint64_t first, Words& words) {
  const auto recurrence = recurrence_of(draw.engine);
  const auto jumps = recurrence->jumps();
  const auto advance = [&](State& state, std::uint64_t times, int exponent) {
    for (; times > 0; times /= 2, ++exponent) {
      if (times % 2 == 1)
        state = recurrence->jumped(state, jumps.at(static_cast<std::size_t>(exponent)), exponent);
    }
  };
  const bool has_short_words = draw.engine.name == "mrg31k3p";
  const std::uint64_t streams = std::uint64_t{1} << draw.stream_bits;

  std::vector<State> states;  // in the order of their first chunks here
  for (auto chunk = first; chunk < first + std::min<std::uint64_t>(streams, words.size() / 4);
       ++chunk) {
    const bool starts_afresh = chunk == first || chunk % streams == 0;
    auto state = starts_afresh ? recurrence->seeded(draw.seed) : states.back();
    advance(state, starts_afresh ? chunk % streams : 1, draw.engine.spacing);
    if (starts_afresh) advance(state, chunk / streams * (has_short_words ? 5 : 4), 0);
    states.push_back(state);
  }
  for (std::size_t at = 0; at < words.size(); at += 4) {
    auto& state = states[at / 4 % streams];
    for (unsigned i = 0; i < 4; ++i) words[at + i] = recurrence->next(state);
    if (!has_short_words) continue;
    const auto last_bits = recurrence->next(state);
    for (unsigned i = 0; i < 4; ++i)
      words[at + i] = words[at + i] << 1U | (last_bits >> (30 - i) & 1U);
  }
}

}  // namespace tuner::kernels::native
