#include "kernels/spec/t1/fill.hpp"

#include <fmt/core.h>

#include <cmath>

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

void require_memory(const Entry& entry, double bytes) {
  const auto free = static_cast<double>(available_resources().free_bytes);
  if (bytes > largest_share_of_memory * free) {
    entry.fail(fmt::format("it takes {}, over a fifth of this machine's free {}",
                           format_bytes(bytes), format_bytes(free)));
  }
}

std::string from_file(const Entry& name, const Filling& filling) {
  const auto path = locate_file(name, filling.folder);
  const auto bytes = fs::file_size(path);
  const auto width = filling.type.bytes();
  if (filling.count ? bytes != *filling.count * width : bytes == 0 || bytes % width != 0) {
    name.fail(fmt::format("{} has {} bytes, which are not {} elements of {} bytes", path.string(),
                          bytes, filling.count ? std::to_string(*filling.count) : "whole", width));
  }
  require_memory(name, static_cast<double>(bytes));
  return read_file(path, bytes);
}

std::string zeros(const Entry& entry, const Filling& filling) {
  const auto width = filling.type.bytes();
  require_memory(entry, static_cast<double>(filling.count.value()) * static_cast<double>(width));
  return std::string(*filling.count * width, '\0');  // NOLINT(modernize-return-braced-init-list)
}

template <typename Next>
std::string generated(const Entry& entry, const Filling& filling, const Next& next) {
  const auto& type = filling.type;
  auto data = zeros(entry, filling);
  for (std::size_t i = 0; i < *filling.count * type.scalars; ++i)
    type.store(next(static_cast<std::int64_t>(i)), &data[i * type.scalar_bytes]);
  return data;
}

std::string random_data(const Entry& entry, const Filling& filling, double bound) {
  const bool is_real = filling.type.kind == ElementType::Kind::real;
  if (bound == 0) bound = is_real ? 1 : default_integer_bound;
  const auto seed = entry.find("RandomSeed");
  Random random(seed ? stable_hash(to_text(seed->number())) : filling.seed);
  if (!is_real)
    return generated(entry, filling, [&](std::int64_t) { return bound * random.uniform(); });
  auto data = zeros(entry, filling);
  const Layout flat(ElementType{filling.type.kind, filling.type.scalar_bytes});
  flat.transform(flat.members.front(), writable_bytes_of(data),
                 [=](double) mutable { return bound * random.uniform(); });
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

}  // namespace

std::string filled(const Entry& entry, const Filling& filling) {
  const auto given = entry.find("FillType");
  if (!given && entry.find("DataSource"))
    entry.fail("DataSource needs the FillType Generator or BinaryRaw");
  const auto kind =
      given ? given->keyword({"Constant", "Random", "Generator", "BinaryRaw"}) : "Constant";
  if (kind == "BinaryRaw") return from_file(entry.at("DataSource"), filling);
  if (kind == "Generator") return computed_data(entry.at("DataSource"), filling);
  const auto number = entry.find("FillValue");
  const auto value = number ? number->number(filling.scope) : Value(0);
  if (kind == "Random") return random_data(entry, filling, as_real(as_operand(value)));
  if (number && !filling.type.can_hold(as_real(as_operand(value))))
    number->fail("the Type cannot hold it");
  if (!number) return zeros(entry, filling);
  return generated(entry, filling,
                   [constant = as_operand(value)](std::int64_t) { return constant; });
}

fs::path locate_file(const Entry& name, const fs::path& folder) {
  for (const auto& base : {folder, fs::path(), folder / ".."}) {
    if (std::error_code absent; fs::is_regular_file(base / name.text(), absent))
      return base / name.text();
  }
  name.fail(fmt::format("there is no file {}", (folder / name.text()).string()));
}

}  // namespace tuner::kernels::spec
