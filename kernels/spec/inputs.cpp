#include "kernels/spec/inputs.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <set>

#include "tuner/measure/statistics.hpp"
#include "tuner/space/random.hpp"

namespace tuner::kernels::spec {
namespace {

using Values = InputSet::Values;

constexpr std::array value_names{"file",  "mixed",    "negative", "small",
                                 "whole", "counting", "extreme"};
constexpr std::array build_names{"plain", "double", "reversed"};

template <typename Enum>
Enum named(const auto& names, const Shape& shape, const char* key) {
  const auto name = value_or<std::string>(shape, key, names.front());
  return static_cast<Enum>(std::ranges::find(names, name) - names.begin());
}

// Of the finite values that the file gives one member.
struct Range {
  double least = HUGE_VAL;
  double most = -HUGE_VAL;

  [[nodiscard]] bool is_constant() const { return least >= most; }
  [[nodiscard]] double size() const {
    return least > most ? 0 : std::max(std::abs(least), std::abs(most));
  }
};

Range range_of(const HostArgument& argument, const Member& member) {
  Range range;
  argument.layout.read(member, bytes_of(argument.data), [&](std::size_t, double value) {
    if (value < range.least && std::isfinite(value)) [[unlikely]]
      range.least = value;
    if (value > range.most && std::isfinite(value)) [[unlikely]]
      range.most = value;
  });
  return range;
}

double huge_value(const ElementType& type) {
  if (!type.is_real()) return std::ldexp(0.7, static_cast<int>(8 * type.scalar_bytes) - 1);
  return type.scalar_bytes == 2 ? 30'000 : 1e30;
}

// Each mark gives another, so that a copy from one guard zone to the next shows.
std::vector<std::byte> guard_of(const ElementType& type, double value, std::size_t mark) {
  std::vector<std::byte> bytes(type.scalar_bytes);
  type.write(value, bytes.data());
  bytes.front() ^= static_cast<std::byte>(mark % 32);
  return bytes;
}

// Makes one member's values.
class ValueGenerator {
 public:
  ValueGenerator(const ElementType& type, const Range& range, Fill fill, Values values,
                 bool is_structured, bool is_in_place)
      : type_(type),
        range_(range),
        values_(values),
        has_any_sign_(fill != Fill::same_range && type.kind != ElementType::Kind::natural),
        follows_file_(is_structured && !range.is_constant()) {
    const double least_size = type.is_real() ? 0x1p-100 : 0;
    size_ = range.size() > least_size ? range.size() : 1;
    if (!type.is_real()) size_ = std::max(size_, 3.0);
    if (values == Values::small && is_in_place && type.is_real())
      factor_ = type.scalar_bytes == 2 ? 0x1p-8 : 0x1p-20;
    if (values == Values::extreme && has_any_sign_)
      factor_ = std::min(0x1p30, huge_value(type)) / size_;
  }

  // Data from a file or a formula may have a structure that the kernel needs: zeros, a symmetry, or
  // the same numbers in two buffers. So there a value decides what takes its place.
  double operator()(double given, Random& random, std::uint64_t seed) const {
    if (follows_file_ && (!type_.is_real() || !std::isfinite(given) || given == 0)) return given;
    const double draw = follows_file_ ? Random(std::bit_cast<std::uint64_t>(given) ^ seed).uniform()
                                      : random.uniform();
    const double value = has_any_sign_ ? of_any_sign(follows_file_ ? std::abs(given) : size_, draw)
                                       : in_range(given, draw);
    return factor_ * (type_.is_real() ? value : std::round(value));
  }

 private:
  [[nodiscard]] double of_any_sign(double size, double draw) const {
    constexpr std::array wholes{1.0, 2.0, -1.0, -2.0};
    if (values_ == Values::whole) return wholes.at(static_cast<std::size_t>(4 * draw));
    if (values_ == Values::counting) return wholes.at(static_cast<std::size_t>(2 * draw));
    if (values_ == Values::negative)
      return type_.is_real() ? size * (draw - 1) : std::lerp(-size, -1, draw);
    return size * (2 * draw - 1);
  }

  [[nodiscard]] double in_range(double given, double draw) const {
    if (follows_file_) return std::clamp(given * (1 - draw / 2), range_.least, range_.most);
    if (!range_.is_constant()) return std::lerp(range_.least, range_.most, draw);
    const double constant = range_.size() > 0 ? range_.least : 1;
    return constant * (type_.is_real() ? 1 - draw / 2 : draw);
  }

  ElementType type_;
  Range range_;
  Values values_;
  bool has_any_sign_;
  bool follows_file_;
  double size_ = 1;
  double factor_ = 1;
};

void vary(HostArgument& host, const Argument& argument, Fill fill, Values values,
          std::uint64_t seed, std::size_t index) {
  Random seeds(seed + index);
  for (const auto& member : host.layout.members) {
    const ValueGenerator generator(member.type, range_of(host, member), fill, values,
                                   argument.is_structured && fill != Fill::probe,
                                   argument.is_written);
    host.layout.transform(member, writable_bytes_of(host.data),
                          [=, random = Random(seeds.next())](double given) mutable {
                            return generator(given, random, seed);
                          });
  }
}

void poison(HostArgument& host,
            const std::function<std::vector<std::byte>(const ElementType&)>& of) {
  auto& data = host.data;
  if (data.size() < host.layout.stride) return;
  for (const auto& member : host.layout.members)
    std::ranges::copy(of(member.type), start_of(data) + member.offset);
  for (auto done = host.layout.stride; done < data.size(); done *= 2)
    std::memcpy(&data[done], data.data(), std::min(done, data.size() - done));
}

void promote(HostArgument& host) {
  const auto& type = host.layout.members.front().type;
  if (!type.is<float>()) return;
  std::string wide(2 * host.data.size(), '\0');
  const ElementType doubled{type.kind, sizeof(double)};
  const Layout flat(ElementType{});
  flat.read(flat.members.front(), bytes_of(host.data), [to = wide.data()](std::size_t i, double x) {
    std::memcpy(to + i * sizeof x, &x, sizeof x);
  });
  host.data = std::move(wide);
  host.layout.stride *= 2;
  for (auto& member : host.layout.members) member = {doubled, 2 * member.offset};
}

bool is_input_vector(const Argument& argument, const HostArgument& host) {
  return argument.memory == Argument::Memory::vector && !host.is_poisoned;
}

}  // namespace

InputSet::InputSet(const Shape& shape)
    : values(named<Values>(value_names, shape, "inputs")),
      fills(value_or<std::string>(shape, "fills", "")),
      has_huge_guards(!shape.contains("guards")),
      build(named<Build>(build_names, shape, "build")),
      is_reference(shape.contains("reference")) {}

Shape InputSet::shape() const {
  Shape shape;
  if (values != Values::file) {
    shape = {{"inputs", std::string(value_names.at(static_cast<std::size_t>(values)))},
             {"fills", fills}};
    if (!has_huge_guards) shape["guards"] = std::string("nan");
  }
  if (build != Build::plain)
    shape["build"] = std::string(build_names.at(static_cast<std::size_t>(build)));
  if (is_reference) shape["reference"] = true;
  return shape;
}

std::string InputSet::description() const {
  constexpr std::array texts{"the file's inputs",   "random inputs",
                             "negative inputs",     "tiny values in the buffers that it updates",
                             "small whole numbers", "small positive whole numbers",
                             "huge inputs"};
  constexpr std::array builds{"", " with float promoted to double",
                              " with the work-items of each group in reverse order"};
  return std::string(texts.at(static_cast<std::size_t>(values))) +
         builds.at(static_cast<std::size_t>(build));
}

std::string InputSet::attachment() const {
  return std::string("expected on ") +
         (build == Build::promoted ? "double" : value_names.at(static_cast<std::size_t>(values)));
}

std::vector<std::string> InputSet::all_attachments() {
  InputSet set;
  std::vector<std::string> all;
  for (std::size_t i = 0; i < value_names.size(); ++i) {
    set.values = static_cast<Values>(i);
    all.push_back(set.attachment());
  }
  set.build = Build::promoted;
  all.push_back(set.attachment());
  return all;
}

Inputs make_inputs(const std::vector<Argument>& arguments, const Inputs& file, const InputSet& set,
                   std::uint64_t round) {
  auto inputs = file;
  const auto seed = Random(round << 8U | static_cast<std::uint64_t>(set.values)).next();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    auto& host = inputs[i];
    const auto fill = set.fill(i);
    host.is_poisoned = fill == Fill::poison || fill == Fill::probe;
    if (fill != Fill::as_file && fill != Fill::poison)
      vary(host, arguments[i], fill, set.values, seed, i);
    if (set.build == InputSet::Build::promoted) promote(host);
    if (fill == Fill::poison) poison(host, [&](const ElementType& type) { return type.guard(i); });

    const auto& type = host.layout.members.front().type;
    host.guard = type.guard(i);
    if (set.values == Values::file || !set.has_huge_guards) continue;
    if (set.values != Values::negative) {
      host.guard = guard_of(type, huge_value(type), i);
    } else if (type.is_real()) {
      host.guard = guard_of(type, -huge_value(type), i);
    } else if (type.kind == ElementType::Kind::natural) {
      host.guard = guard_of(type, 0, 0);
    }
  }
  return inputs;
}

Inputs with_other_surroundings(Inputs inputs, const InputSet& set) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    auto& host = inputs[i];
    const auto& type = host.layout.members.front().type;
    host.guard = set.values == Values::file || !set.has_huge_guards
                     ? std::vector{std::byte{0}}
                     : guard_of(type, -huge_value(type), i);
    if (!host.is_poisoned) continue;
    // A probe may be an index or a count, which must stay small.
    const bool is_probe = set.fill(i) == Fill::probe;
    poison(host, [&](const ElementType& of) {
      return guard_of(of, is_probe ? 5 : huge_value(of), is_probe ? 0 : i);
    });
  }
  return inputs;
}

// Away from zero, so that a whole number which the kernel truncates stays what it was; but no value
// leaves its buffer's range that way.
Inputs nudged(const std::vector<Argument>& arguments, Inputs inputs, const InputSet& set,
              std::uint64_t seed) {
  Random seeds(seed);
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    auto& host = inputs[index];
    if (!is_input_vector(arguments[index], host) || !host.layout.has_reals()) continue;
    for (const auto& member : host.layout.members) {
      if (!member.type.is_real()) continue;
      const double roundoff = set.build == InputSet::Build::promoted
                                  ? std::max(member.roundoff, 0x1p-24)
                                  : member.roundoff;
      const auto nudge = [most = 2 * nudge_roundoffs * roundoff,
                          size = range_of(host, member).size(),
                          random = Random(seeds.next())](double value) mutable {
        const double change = std::isfinite(value) ? value * most * random.uniform() : 0;
        return value + (std::abs(value + change) <= size ? change : -change);
      };
      host.layout.transform(member, writable_bytes_of(host.data), nudge);
    }
  }
  return inputs;
}

InputTraits traits_of(const std::vector<Argument>& arguments, const Inputs& inputs) {
  constexpr std::size_t samples = 1009;
  InputTraits traits;
  std::size_t most_reals = 0;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const auto& host = inputs[index];
    if (!is_input_vector(arguments[index], host)) continue;
    const auto scalars = host.layout.scalars_in(host.data.size());
    traits.scalars += static_cast<double>(scalars);

    // The largest buffer of reals stands for all.
    const auto elements = host.data.size() / host.layout.stride;
    std::vector<double> sizes;
    for (std::size_t i = 0; i < std::min(elements, samples); ++i) {
      const auto start = i * elements / std::min(elements, samples) * host.layout.stride;
      for (const auto& member : host.layout.members) {
        const double size = std::abs(member.type.read(&bytes_of(host.data)[start + member.offset]));
        if (member.type.is_real() && std::isfinite(size) && size > 0) sizes.push_back(size);
      }
    }
    if (sizes.empty() || scalars <= most_reals) continue;
    most_reals = scalars;
    traits.repeats_values = 2 * std::set(sizes.begin(), sizes.end()).size() < sizes.size();
    const double usual = median(std::move(sizes));
    traits.usual_term = std::min(usual, usual * usual);
  }
  return traits;
}

}  // namespace tuner::kernels::spec
