// Reads MTGP's published parameters from an installed library's header.
#include <algorithm>
#include <filesystem>

#include "kernels/native/rng/reference.hpp"
#include "tuner/core/files.hpp"

namespace tuner::kernels::native {
namespace {

// The numbers of a C initialiser, without those of its comments.
Words numbers_in(const std::string& text) {
  Words numbers;
  for (auto at = text.find('{', text.find("[]")); at < text.size() && text[at] != ';'; ++at) {
    if (text.compare(at, 2, "/*") == 0 || text.compare(at, 2, "//") == 0) {
      at = std::min(text.size(), text.find(text[at + 1] == '*' ? "*/" : "\n", at));
    } else if (std::isdigit(text[at]) != 0 && std::isalnum(text[at - 1]) == 0) {
      numbers.push_back(static_cast<std::uint32_t>(std::strtoul(&text[at], nullptr, 0)));
    }
  }
  return numbers;
}

// A record has the exponent, a position, two shifts, three tables of 16, a mask and a digest.
MtgpSets read_sets(const std::string& header) {
  constexpr std::size_t record = 74;
  constexpr std::size_t at_once = 256;  // new words, in the kernel
  MtgpSets sets{header};
  const auto numbers = numbers_in(read_file(header));
  for (std::size_t at = 0; at + record <= numbers.size() && numbers[at] == 11213; at += record) {
    const auto fields = std::span(numbers).subspan(at, record);
    if (fields[1] + at_once > mtgp_length) continue;
    sets.table.insert(sets.table.end(), {fields[1], fields[2], fields[3], fields[52]});
    sets.table.insert(sets.table.end(), &fields[4], &fields[36]);
    ++sets.count;
  }
  return sets;
}

}  // namespace

const MtgpSets& mtgp_sets() {
  static const auto sets = [] {
    for (const char* header : {"/usr/local/cuda/include/curand_mtgp32dc_p_11213.h",
                               "/usr/include/curand_mtgp32dc_p_11213.h",
                               "/opt/rocm/include/rocrand/rocrand_mtgp32_11213.h",
                               "/usr/include/rocrand/rocrand_mtgp32_11213.h"}) {
      if (std::filesystem::exists(header)) return read_sets(header);
    }
    return MtgpSets();
  }();
  return sets;
}

}  // namespace tuner::kernels::native
