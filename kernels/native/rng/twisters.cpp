// Matsumoto and Nishimura's Mersenne Twister, and Saito and Matsumoto's MTGP.
#include <algorithm>
#include <random>

#include "kernels/native/rng/reference.hpp"

namespace tuner::kernels::native {
namespace {

constexpr std::uint64_t page_words = 1024;
constexpr std::size_t set_words = 36;
enum : std::size_t {
  position,
  left_shift,
  right_shift,
  mask,
  recursion,
  tempering = recursion + 16
};

// `state` holds what the authors' seeding finds there.
Words seeded(Words state, std::uint64_t seed, std::uint64_t variation) {
  state[0] = static_cast<std::uint32_t>(seed);
  state[2] ^= static_cast<std::uint32_t>(seed >> 32U);
  state[3] ^= static_cast<std::uint32_t>(variation);  // in word 1 it could undo a change of seed
  for (std::uint32_t i = 1; i < state.size(); ++i)
    state[i] ^= 1812433253U * (state[i - 1] ^ (state[i - 1] >> 30U)) + i;
  return state;
}

// The standard library's twister takes its state from this.
struct GivenState {
  using result_type = std::uint32_t;
  Words words;
  void generate(auto first, auto /*last*/) const { std::ranges::copy(words, first); }
};

std::mt19937 make_mt(std::uint64_t seed, std::uint64_t stream) {
  GivenState state{seeded(Words(std::mt19937::state_size), seed, stream)};
  return std::mt19937(state);
}

class Mtgp {
 public:
  Mtgp(std::uint64_t seed, std::uint64_t stream)
      : set_(std::span(mtgp_sets().table).subspan(stream % mtgp_sets().count * set_words)) {
    const auto hidden = set_[recursion + 4] ^ (set_[recursion + 8] << 16U);
    const auto folded = hidden + (hidden >> 16U);
    Words state(mtgp_length, (folded + (folded >> 8U)) % 256 * 0x01010101U);
    state[1] = hidden;
    state_ = seeded(std::move(state), seed, stream / mtgp_sets().count);
  }

  std::uint32_t operator()() {
    const auto word = [&](std::size_t i) { return state_[(at_ + i) % mtgp_length]; };
    auto x = (word(0) & set_[mask]) ^ word(1);
    x ^= (x << set_[left_shift]) ^ (word(set_[position]) >> set_[right_shift]);
    x ^= set_[recursion + x % 16];
    auto t = word(set_[position] - 1);
    t ^= t >> 16U;
    state_[at_++ % mtgp_length] = x;
    return x ^ set_[tempering + (t ^ (t >> 8U)) % 16];
  }

 private:
  std::span<const std::uint32_t> set_;
  Words state_;
  std::size_t at_ = 0;
};

template <typename Make>
void fill(const Draw& draw, std::uint64_t first_word, Words& words, const Make& make) {
  const std::uint64_t streams = std::uint64_t{1} << draw.stream_bits;
  const auto end = first_word + words.size();
  for (std::uint64_t stream = 0; stream < streams && stream * page_words < end; ++stream) {
    auto engine = make(draw.seed, stream);
    for (auto page = stream * page_words; page < end; page += streams * page_words) {
      for (auto word = page; word < std::min(end, page + page_words); ++word) {
        const auto output = static_cast<std::uint32_t>(engine());
        if (word >= first_word) words[word - first_word] = output;
      }
    }
  }
}

}  // namespace

void twister_words(const Draw& draw, std::uint64_t first, Words& words) {
  if (draw.engine.name == "mt19937") return fill(draw, 4 * first, words, make_mt);
  fill(draw, 4 * first, words,
       [](std::uint64_t seed, std::uint64_t stream) { return Mtgp(seed, stream); });
}

}  // namespace tuner::kernels::native
