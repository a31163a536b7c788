#include "kernels/source/elements.hpp"

#include <bit>
#include <cmath>
#include <cstring>

#include "kernels/numbers.hpp"

namespace tuner::kernels::source {
namespace {

static_assert(std::endian::native == std::endian::little, "integers are cut to width by memcpy");

using Kind = ElementType::Kind;

Precision precision_of(const ElementType& type) {
  return static_cast<Precision>(8 * type.scalar_bytes);
}

}  // namespace

bool ElementType::can_hold(double number) const {
  const double count = std::ldexp(1, static_cast<int>(8 * scalar_bytes));
  const double least = kind == Kind::natural ? 0 : -count / 2;
  return kind == Kind::real || (number >= least && number <= least + count - 1);
}

double ElementType::read(std::span<const std::byte> data, std::size_t index) const {
  if (is_padding(index)) return 0;
  const auto* place = data.data() + index * scalar_bytes;
  double real = 0;
  if (kind == Kind::real) return decode(precision_of(*this), place, {&real, 1}), real;
  std::uint64_t bits = 0;
  std::memcpy(&bits, place, scalar_bytes);
  if (kind == Kind::natural) return static_cast<double>(bits);
  const auto spare = 64 - 8 * scalar_bytes;
  return static_cast<double>(static_cast<std::int64_t>(bits << spare) >> spare);
}

void ElementType::store(const Operand& number, char* place) const {
  const double real = as_real(number);
  if (kind == Kind::real)
    return encode(precision_of(*this), {&real, 1}, reinterpret_cast<std::byte*>(place));
  const auto* exact = std::get_if<std::int64_t>(&number);
  const auto whole = exact != nullptr ? *exact : std::llrint(std::trunc(real));
  std::memcpy(place, &whole, scalar_bytes);
}

std::vector<std::byte> ElementType::guard(std::size_t mark) const {
  std::vector<std::byte> bytes(scalar_bytes, std::byte{0xA5});
  bytes.front() = static_cast<std::byte>(0xA5 + 2 * mark);
  if (kind != Kind::real) return bytes;
  bytes.back() = scalar_bytes == 2 ? std::byte{0xFD} : std::byte{0xFF};
  if (scalar_bytes == sizeof(double)) bytes[6] = std::byte{0xF5};
  return bytes;
}

std::optional<ElementType> parse_element_type(const std::string& name) {
  static const auto types = [] {
    std::map<std::string, ElementType> all{{"bool", {Kind::natural, 1}}};
    std::size_t bytes = 1;
    for (const std::string word : {"char", "short", "int", "long"}) {
      const auto bits = std::to_string(8 * bytes);
      all[word] = all["int" + bits] = {Kind::integer, bytes};
      all["u" + word] = all["uint" + bits] = {Kind::natural, bytes};
      bytes *= 2;
    }
    const std::map<std::string, std::size_t> reals{{"half", 2}, {"float", 4}, {"double", 8}};
    for (const auto& [word, size] : reals) all[word] = {Kind::real, size};
    for (const auto& [word, type] : std::map(all)) {
      if (word == "bool" || std::isdigit(word.back()) != 0) continue;
      for (const std::size_t width : {2U, 3U, 4U, 8U, 16U}) {  // "int8" and "int16" are taken
        all.emplace(word + std::to_string(width),
                    ElementType{type.kind, type.scalar_bytes, std::bit_ceil(width), width == 3});
      }
    }
    return all;
  }();
  const auto found = types.find(name);
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

std::size_t count_nans(const ElementType& type, std::span<const std::byte> data) {
  std::size_t count = 0;
  for (std::size_t i = 0; type.kind == Kind::real && i < data.size() / type.scalar_bytes; ++i)
    count += std::isnan(type.read(data, i)) ? 1U : 0U;
  return count;
}

}  // namespace tuner::kernels::source
