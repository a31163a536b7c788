#include "kernels/spec/t1/fill.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/text.hpp"
#include "tuner/process/resources.hpp"
#include "tuner/space/random.hpp"

namespace tuner::kernels::spec {
namespace {

namespace fs = std::filesystem;

// The parent holds the data twice for a moment, and each worker several times.
constexpr double largest_share_of_memory = 0.2;
constexpr double default_integer_bound = 100;

std::string from_file(const Entry& name, const Filling& filling) {
  const auto path = locate_file(name, filling.folder);
  const auto bytes = fs::file_size(path);
  const auto width = filling.argument.type.bytes();
  if (filling.count ? bytes != *filling.count * width : bytes == 0 || bytes % width != 0) {
    name.fail(fmt::format("{} has {} bytes, which are not {} elements of {} bytes", path.string(),
                          bytes, filling.count ? std::to_string(*filling.count) : "whole", width));
  }
  require_memory(name, static_cast<double>(bytes));
  return read_file(path, bytes);
}

std::string zeros(const Entry& entry, const Filling& filling) {
  const auto width = filling.argument.type.bytes();
  require_memory(entry, static_cast<double>(filling.count.value()) * static_cast<double>(width));
  return std::string(*filling.count * width, '\0');  // NOLINT(modernize-return-braced-init-list)
}

template <typename Next>
std::string generated(const Entry& entry, const Filling& filling, const Next& next) {
  const auto& type = filling.argument.type;
  auto data = zeros(entry, filling);
  for (std::size_t i = 0; i < *filling.count * type.scalars; ++i)
    type.store(next(static_cast<std::int64_t>(i)), &data[i * type.scalar_bytes]);
  return data;
}

// next(member's index) gives each number.
std::string by_member(const Entry& entry, const Filling& filling, const auto& next) {
  auto data = zeros(entry, filling);
  const auto layout = filling.argument.layout();
  layout.for_each(data.size(), [&](std::size_t i, std::size_t /*scalar*/, std::size_t at) {
    layout.members[i].type.store(next(i), &data[at]);
  });
  return data;
}

double usual_bound(const Argument& argument, const ElementType& type) {
  if (type.is_real()) return 1;
  if (!argument.image || !argument.image->is_normalized) return default_integer_bound;
  return std::ldexp(type.kind == ElementType::Kind::natural ? 1 : 0.5,
                    static_cast<int>(8 * type.scalar_bytes));
}

std::string signed_data(const Entry& entry, const Filling& filling, double size, Random random,
                        bool is_normal) {
  const auto members = filling.argument.layout().members;
  return by_member(entry, filling, [&](std::size_t i) {
    const auto& type = members[i].type;
    double draw = 2 * random.uniform() - 1;
    if (is_normal)
      draw = std::cos(std::numbers::pi * draw) * std::sqrt(-2 * std::log(1 - random.uniform()));
    return draw * (size != 0 ? size : usual_bound(filling.argument, type));
  });
}

std::string random_data(const Entry& entry, const Filling& filling, double bound) {
  const bool is_real = filling.argument.type.kind == ElementType::Kind::real;
  const auto seed = entry.find("RandomSeed");
  Random random(seed ? stable_hash(to_text(seed->number())) : filling.seed);
  if (const auto given = entry.find("Distribution")) {
    const auto name = given->keyword({"Uniform", "Signed", "Normal"});
    if (name != "Uniform") return signed_data(entry, filling, bound, random, name == "Normal");
  }
  if (bound == 0) bound = usual_bound(filling.argument, filling.argument.type);
  if (!is_real)
    return generated(entry, filling, [&](std::int64_t) { return bound * random.uniform(); });
  auto data = zeros(entry, filling);
  const Layout flat(ElementType{filling.argument.type.kind, filling.argument.type.scalar_bytes});
  flat.transform(flat.members.front(), writable_bytes_of(data),
                 [=](std::size_t i, double) { return bound * random.after(i).uniform(); });
  return data;
}

std::string computed_data(const Entry& source, const Filling& filling) {
  auto scope = filling.scope;
  scope.variables = {"i"};
  const auto expression = source.expression(scope);
  return generated(source, filling, [&](const Operand index) {
    try {
      const auto value = expression.evaluate({&index, 1});
      if (std::holds_alternative<std::string_view>(value)) source.fail("it gives no number");
      return value;
    } catch (const ArithmeticError& error) {
      throw InputError(fmt::format("{}, for i = {}", error.what(), as_real(index)));
    }
  });
}

// No expression reaches the upper half of a uint64.
Operand constant_for(const Entry& number, const ElementType& type, const Scope& scope) {
  if (type.kind == ElementType::Kind::natural && type.scalar_bytes == sizeof(std::uint64_t)) {
    const auto text = lower_case(trimmed(number.text()));
    const bool is_hex = text.starts_with("0x");
    std::uint64_t bits = 0;
    const auto [end, error] = std::from_chars(text.data() + (is_hex ? 2 : 0),
                                              text.data() + text.size(), bits, is_hex ? 16 : 10);
    if (error == std::errc() && *end == '\0') return static_cast<std::int64_t>(bits);
  }
  const auto value = number.number(scope);
  const double real = as_real(as_operand(value));
  if (!type.can_hold(real) ||
      (number.holds_number() && real < 0 && !number.text().starts_with('-')))
    number.fail("the Type cannot hold it");
  return as_operand(value);
}

std::string constant_data(const Entry& entry, const Entry& given, const Filling& filling) {
  const auto& argument = filling.argument;
  const auto numbers = given.items();
  if (!given.is_list() && argument.fields.empty()) {
    const auto constant = constant_for(given, argument.type, filling.scope);
    return generated(entry, filling, [=](std::int64_t) { return constant; });
  }
  const auto layout = argument.layout();
  require_one_for_each(given, numbers.size(), layout);
  std::vector<Operand> constants;
  for (const auto& member : layout.members)
    constants.push_back(
        constant_for(numbers[constants.size() % numbers.size()], member.type, filling.scope));
  return by_member(entry, filling, [&](std::size_t i) { return constants[i]; });
}

}  // namespace

void require_memory(const Entry& entry, double bytes) {
  const auto free = static_cast<double>(available_resources().free_bytes);
  if (bytes > largest_share_of_memory * free) {
    entry.fail(fmt::format("it takes {}, over a fifth of this machine's free {}",
                           format_bytes(bytes), format_bytes(free)));
  }
}

void require_one_for_each(const Entry& numbers, std::size_t count, const Layout& layout) {
  if (count == 1 || count == layout.members.size()) return;
  numbers.fail(fmt::format("give one number, or one for each of the {} in an element",
                           layout.members.size()));
}

std::string filled(const Entry& entry, const Filling& filling) {
  const auto given = entry.find("FillType");
  if (!given && entry.find("DataSource"))
    entry.fail("DataSource needs the FillType Generator or BinaryRaw");
  const auto kind =
      given ? given->keyword({"Constant", "Random", "Generator", "BinaryRaw"}) : "Constant";
  if (kind == "BinaryRaw") return from_file(entry.at("DataSource"), filling);
  if (kind == "Generator") return computed_data(entry.at("DataSource"), filling);
  const auto number = entry.find("FillValue");
  if (kind == "Random")
    return random_data(entry, filling,
                       number ? as_real(as_operand(number->number(filling.scope))) : 0);
  return number ? constant_data(entry, *number, filling) : zeros(entry, filling);
}

fs::path locate_file(const Entry& name, const fs::path& folder) {
  for (const auto& base : {folder, fs::path(), folder / ".."}) {
    if (std::error_code absent; fs::is_regular_file(base / name.text(), absent))
      return base / name.text();
  }
  name.fail(fmt::format("there is no file {}", (folder / name.text()).string()));
}

}  // namespace tuner::kernels::spec
