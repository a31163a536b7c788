#include "kernels/spec/elements.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <regex>

#include "kernels/numbers.hpp"
#include "tuner/core/text.hpp"

namespace tuner::kernels::spec {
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

std::string ElementType::scalar_name() const {
  if (is_real()) return scalar_bytes == 2 ? "half" : scalar_bytes == 4 ? "float" : "double";
  return (kind == Kind::natural ? "uint" : "int") + std::to_string(8 * scalar_bytes);
}

std::string ElementType::name() const {
  if (scalars == 1) return scalar_name();
  return "a vector of " + std::to_string(is_padded ? 3 : scalars) + " " + scalar_name();
}

double ElementType::roundoff() const { return is_real() ? epsilon(precision_of(*this)) / 2 : 0; }

double ElementType::read_any(const std::byte* place) const {
  if (kind == Kind::integer) return static_cast<double>(read_whole(place));
  if (kind == Kind::natural)
    return static_cast<double>(static_cast<std::uint64_t>(read_whole(place)));
  double real = 0;
  decode(precision_of(*this), place, {&real, 1});
  return real;
}

std::int64_t ElementType::read_whole(const std::byte* place) const {
  std::uint64_t bits = 0;
  std::memcpy(&bits, place, scalar_bytes);
  const auto spare = kind == Kind::integer ? 64 - 8 * scalar_bytes : 0;
  return static_cast<std::int64_t>(bits << spare) >> spare;
}

void ElementType::write(double number, std::byte* place) const {
  if (const auto single = static_cast<float>(number); is_real() && scalar_bytes == sizeof single) {
    std::memcpy(place, &single, sizeof single);
  } else {
    store(number, reinterpret_cast<char*>(place));
  }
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

std::optional<ElementType> built_in_type(const std::string& declared) {
  static const std::regex form(
      "(?:(u)nsigned |(u))?(char|short|int|long|half|float|double)(2|3|4|8|16)?");
  const auto name = trimmed(declared.substr(0, declared.find('*')));
  std::smatch parts;
  if (!std::regex_match(name, parts, form)) return std::nullopt;
  auto type = parse_element_type(parts.format("$1$2$3"));
  if (type && parts[4].matched) {
    const auto width = parse_number<std::size_t>(parts.str(4)).value();
    type->scalars = std::bit_ceil(width);
    type->is_padded = width == 3;
  }
  return type;
}

std::optional<ElementType> without_padding(std::optional<ElementType> type) {
  return type && type->is_padded ? ElementType{type->kind, type->scalar_bytes, 3} : type;
}

std::string converted(const std::string& numbers, const ElementType& from, const ElementType& to) {
  const auto count = numbers.size() / from.scalar_bytes;
  std::string result(count * to.scalar_bytes, '\0');
  for (std::size_t i = 0; i < count; ++i) {
    const auto* place = &bytes_of(numbers)[i * from.scalar_bytes];
    to.store(from.is_real() ? Operand(from.read(place)) : Operand(from.read_whole(place)),
             &result[i * to.scalar_bytes]);
  }
  return result;
}

Layout::Layout(const ElementType& type) : Layout(std::vector{type}) { is_struct = false; }

Layout::Layout(const std::vector<ElementType>& fields) : is_struct(true) {
  std::size_t alignment = 1;
  const auto aligned = [&](std::size_t to) { return (stride + to - 1) / to * to; };
  for (const auto& field : fields) {
    const auto own = std::has_single_bit(field.bytes()) ? field.bytes() : field.scalar_bytes;
    alignment = std::max(alignment, own);
    stride = aligned(own);
    for (std::size_t i = 0; i < field.scalars - (field.is_padded ? 1 : 0); ++i)
      members.push_back({{field.kind, field.scalar_bytes}, stride + i * field.scalar_bytes});
    stride += field.bytes();
  }
  stride = aligned(alignment);
}

bool Layout::has_reals() const {
  return std::ranges::any_of(members, [](const Member& member) { return member.type.is_real(); });
}

}  // namespace tuner::kernels::spec
