#include <Random123/philox.h>
#include <Random123/threefry.h>

#include <cstring>

#include "kernels/native/rng/reference.hpp"

namespace tuner::kernels::native {
namespace {

// The blocks' bytes follow each other. Numbers go into counters and keys low word first.
template <typename Cipher>
void fill(std::uint64_t seed, std::uint64_t first_chunk, Words& words) {
  typename Cipher::ctr_type counter{};
  typename Cipher::key_type key{};
  constexpr std::uint64_t per_block = sizeof counter / 4;
  std::memcpy(key.data(), &seed, sizeof seed);
  for (std::uint64_t at = 0; at < words.size();) {
    const auto word = 4 * first_chunk + at;
    const auto number = word / per_block;
    std::memcpy(counter.data(), &number, sizeof number);
    std::array<std::uint32_t, per_block> block{};
    std::memcpy(block.data(), Cipher()(counter, key).data(), sizeof block);
    for (auto i = word % per_block; i < per_block && at < words.size(); ++i) words[at++] = block[i];
  }
}

}  // namespace

void counter_words(const Draw& draw, std::uint64_t first, Words& words) {
  static const std::map<std::string, void (*)(std::uint64_t, std::uint64_t, Words&)> ciphers{
      {"philox4x32_10", fill<r123::Philox4x32_R<10>>},
      {"threefry2x32_20", fill<r123::Threefry2x32_R<20>>},
      {"threefry2x64_20", fill<r123::Threefry2x64_R<20>>},
      {"threefry4x32_20", fill<r123::Threefry4x32_R<20>>},
      {"threefry4x64_20", fill<r123::Threefry4x64_R<20>>}};
  ciphers.at(draw.engine.name)(draw.seed, first, words);
}

}  // namespace tuner::kernels::native
