#include "kernels/spec/inputs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <mutex>
#include <set>

#include "tuner/measure/statistics.hpp"
#include "tuner/space/random.hpp"

namespace tuner::kernels::spec {
namespace {

using Values = InputSet::Values;

constexpr std::array value_names{"file",  "random",         "negative", "tiny",
                                 "whole", "positive whole", "zeros",    "extreme"};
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
  const auto stride = argument.layout.stride;
  Range whole;
  std::mutex mutex;
  in_parts(argument.data.size() / stride, [&](std::size_t begin, std::size_t end) {
    Range range;
    argument.layout.read(member,
                         bytes_of(argument.data).subspan(begin * stride, (end - begin) * stride),
                         [&](std::size_t, double value) {
                           if (value < range.least && std::isfinite(value)) [[unlikely]]
                             range.least = value;
                           if (value > range.most && std::isfinite(value)) [[unlikely]]
                             range.most = value;
                         });
    const std::scoped_lock lock(mutex);
    whole = {std::min(whole.least, range.least), std::max(whole.most, range.most)};
  });
  return whole;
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
                 bool is_structured, bool may_be_updated)
      : type_(type),
        range_(range),
        values_(values),
        has_any_sign_(fill != Fill::same_range && type.kind != ElementType::Kind::natural),
        follows_file_(is_structured && !range.is_constant()) {
    const double least_size = type.is_real() ? 0x1p-100 : 0;
    size_ = range.size() > least_size ? range.size() : 1;
    if (!type.is_real()) size_ = std::max(size_, 3.0);
    if (values == Values::tiny && may_be_updated && type.is_real())
      factor_ = type.scalar_bytes == 2 ? 0x1p-8 : 0x1p-30;
    if (values == Values::extreme && has_any_sign_)
      factor_ = std::min(0x1p30, huge_value(type)) / size_;
    shrinks_some_ = values == Values::extreme && has_any_sign_ && may_be_updated && type.is_real();
  }

  // Data from a file or a formula may have a structure that the kernel needs: zeros, a symmetry, or
  // the same numbers in two buffers. So there a value decides what takes its place.
  double operator()(double given, Random random, std::uint64_t seed) const {
    if (follows_file_ && (!type_.is_real() || !std::isfinite(given) || given == 0)) return given;
    const double draw = follows_file_ ? Random(std::bit_cast<std::uint64_t>(given) ^ seed).uniform()
                                      : random.uniform();
    const double value = has_any_sign_ ? of_any_sign(follows_file_ ? std::abs(given) : size_, draw)
                                       : in_range(given, draw);
    if (shrinks_some_ && draw > 0.25 && draw < 0.75) return 0x1p-80 * value;
    return factor_ * (type_.is_real() ? value : std::round(value));
  }

 private:
  [[nodiscard]] double of_any_sign(double size, double draw) const {
    constexpr std::array wholes{1.0, 2.0, -1.0, -2.0};
    if (values_ == Values::whole) return wholes.at(static_cast<std::size_t>(4 * draw));
    if (values_ == Values::positive_whole) return wholes.at(static_cast<std::size_t>(2 * draw));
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
  bool shrinks_some_ = false;  // among huge values, so that even the smallest update shows in them
  double size_ = 1;
  double factor_ = 1;
};

void vary(HostArgument& host, const Argument& argument, Fill fill, Values values,
          bool may_be_updated, std::uint64_t seed, std::size_t index) {
  Random seeds(seed + index);
  for (const auto& member : host.layout.members) {
    const ValueGenerator generator(member.type, range_of(host, member), fill, values,
                                   argument.is_structured && fill != Fill::probe, may_be_updated);
    host.layout.transform(member, writable_bytes_of(host.data),
                          [=, random = Random(seeds.next())](std::size_t i, double given) {
                            return generator(given, random.after(i), seed);
                          });
  }
}

// Zeros tie with each other, and right candidates may break a tie differently. So if integers are
// compared, which could be indices, a buffer gets only one. In structured data, equal values must
// stay equal.
void scatter_zeros(HostArgument& host, bool is_structured, bool is_one_enough, std::uint64_t seed) {
  constexpr double share = 0.25;
  if (is_structured && is_one_enough) return;
  const auto only = host.data.size() / host.layout.stride / 3;
  Random seeds(seed);
  for (const auto& member : host.layout.members) {
    if (!member.type.is_real()) continue;
    host.layout.transform(member, writable_bytes_of(host.data),
                          [=, random = Random(seeds.next())](std::size_t i, double value) {
                            if (is_one_enough) return i == only ? 0 : value;
                            auto draws = is_structured ? Random(std::bit_cast<std::uint64_t>(value))
                                                       : random.after(i);
                            return std::isfinite(value) && draws.uniform() < share ? 0 : value;
                          });
  }
}

bool compares_integers(const std::vector<Argument>& arguments, const Inputs& inputs) {
  const auto is_integer = [](const Member& member) { return !member.type.is_real(); };
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (arguments[i].is_compared && std::ranges::any_of(inputs[i].layout.members, is_integer))
      return true;
  }
  return false;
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

// NaN hides in fmax and fmin, so two sets have the ends of the range instead. A sum or a sorted
// buffer leaves out what equals its poison, which must therefore stay unlikely.
std::vector<std::byte> poison_for(const InputSet& set, const Argument& argument,
                                  const ElementType& type, std::size_t mark) {
  if (argument.comparison != Comparison::elements) return type.guard(mark);
  if (set.goes_on) return guard_of(type, huge_value(type), mark);
  if (set.values != Values::negative) return type.guard(mark);
  return type.kind == ElementType::Kind::natural ? guard_of(type, 1, 0)
                                                 : guard_of(type, -huge_value(type), mark);
}

std::vector<std::byte> guard_for(const InputSet& set, const ElementType& type, std::size_t mark) {
  if (set.values == Values::file || !set.has_huge_guards) return type.guard(mark);
  if (set.values != Values::negative) return guard_of(type, huge_value(type), mark);
  if (type.is_real()) return guard_of(type, -huge_value(type), mark);
  return type.kind == ElementType::Kind::natural ? guard_of(type, 0, 0) : type.guard(mark);
}

// A scalar of 0.1f becomes 0.1, as the same literal in the source does.
void promote(HostArgument& host, bool is_scalar) {
  const auto& type = host.layout.members.front().type;
  if (!type.is<float>()) return;
  std::string wide(2 * host.data.size(), '\0');
  const ElementType doubled{type.kind, sizeof(double)};
  const Layout flat(ElementType{});
  flat.read_in_parts(flat.members.front(), bytes_of(host.data),
                     [is_scalar, to = wide.data()](std::size_t i, double x) {
                       if (is_scalar) [[unlikely]]
                         x = std::strtod(fmt::format("{}", static_cast<float>(x)).c_str(), nullptr);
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
      updated(value_or<std::string>(shape, "updated", "")),
      has_huge_guards(!shape.contains("guards")),
      goes_on(shape.contains("goes on")),
      build(named<Build>(build_names, shape, "build")),
      is_reference(shape.contains("reference")),
      corrects_bounds(shape.contains("corrects")) {}

InputSet InputSet::with(std::size_t argument, Fill wanted) const {
  auto set = *this;
  set.fills.at(argument) = static_cast<char>(wanted);
  return set;
}

InputSet InputSet::with(Values wanted) const {
  auto set = *this;
  set.values = wanted;
  return set;
}

Shape InputSet::shape() const {
  Shape shape;
  if (values != Values::file) {
    shape = {{"inputs", std::string(value_names.at(static_cast<std::size_t>(values)))},
             {"fills", fills}};
    if (!has_huge_guards) shape["guards"] = std::string("nan");
    if (!updated.empty()) shape["updated"] = updated;
    if (goes_on) shape["goes on"] = true;
  }
  if (build != Build::plain)
    shape["build"] = std::string(build_names.at(static_cast<std::size_t>(build)));
  if (is_reference) shape["reference"] = true;
  if (corrects_bounds) shape["corrects"] = true;
  return shape;
}

std::string InputSet::description() const {
  constexpr std::array texts{"the file's inputs",
                             "random inputs",
                             "negative inputs",
                             "tiny values in the buffers that it updates",
                             "small whole numbers",
                             "small positive whole numbers",
                             "random inputs with some zeros",
                             "huge inputs"};
  constexpr std::array builds{"", " with float promoted to double",
                              " with the work-items of each group in reverse order"};
  return std::string(texts.at(static_cast<std::size_t>(values))) +
         (goes_on ? " that go on beyond each buffer" : "") +
         builds.at(static_cast<std::size_t>(build));
}

std::string InputSet::attachment() const {
  if (has(Fill::probe)) return "expected on a probe";
  if (build == Build::promoted && !corrects_bounds) return "expected on double";
  return std::string("expected on ") + value_names.at(static_cast<std::size_t>(values));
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
  set.fills = {static_cast<char>(Fill::probe)};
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
    const auto& argument = arguments[i];
    const bool may_be_updated = set.updated.empty() ? argument.is_written : set.updated[i] == '1';
    if (fill != Fill::as_file && fill != Fill::poison)
      vary(host, argument, fill, set.values, may_be_updated, seed, i);
    if (set.values == Values::zeros && set.is_varied(i))
      scatter_zeros(host, argument.is_structured, compares_integers(arguments, file), ~seed + i);
    if (set.build == InputSet::Build::promoted)
      promote(host, argument.memory == Argument::Memory::scalar);
    if (fill == Fill::poison)
      poison(host, [&](const ElementType& type) { return poison_for(set, argument, type, i); });

    host.guard = guard_for(set, host.layout.members.front().type, i);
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

std::optional<Inputs> with_zeros_for_poison(const std::vector<Argument>& arguments,
                                            const Inputs& inputs, const InputSet& set) {
  std::optional<Inputs> changed;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (set.fill(i) != Fill::poison || arguments[i].states_access) continue;
    if (!changed) changed = inputs;
    std::ranges::fill((*changed)[i].data, '\0');
  }
  return changed;
}

// Half of them lie in the range of the file's values, where the kernel's own constants matter most.
std::vector<std::byte> continuation(const Argument& argument, const HostArgument& file, Fill fill,
                                    std::uint64_t seed) {
  constexpr std::size_t bytes = 4096;
  HostArgument more{file.layout};
  while (more.data.size() < bytes) more.data.append(file.data, 0, bytes - more.data.size());
  Random random(seed);
  if (fill != Fill::any_sign || random.uniform() < 0.5) fill = Fill::same_range;
  vary(more, argument, fill, Values::random, false, random.next(), 0);
  const auto made = bytes_of(more.data);
  return {made.begin(), made.end()};
}

// By different amounts, which do not cancel in a product or a quotient.
std::optional<Inputs> with_scalars_nudged(const std::vector<Argument>& arguments,
                                          const Inputs& inputs) {
  constexpr std::array roundoffs{1.5, 3.5, 8.5};
  std::optional<Inputs> changed;
  for (std::size_t i = 0, count = 0; i < inputs.size(); ++i) {
    if (arguments[i].memory != Argument::Memory::scalar || !arguments[i].type.is<float>() ||
        !arguments[i].own_values.empty())
      continue;
    if (!changed) changed = inputs;
    auto& host = (*changed)[i];
    for (const auto& member : host.layout.members) {
      const double factor = 1 + 0x1p-24 * roundoffs.at(count++ % roundoffs.size());
      host.layout.transform(member, writable_bytes_of(host.data),
                            [=](std::size_t, double value) { return value * factor; });
    }
  }
  return changed;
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
                          random = Random(seeds.next())](std::size_t i, double value) {
        const double change = std::isfinite(value) ? value * most * random.after(i).uniform() : 0;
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
    traits.has_halves |= std::ranges::any_of(host.layout.members, [](const Member& member) {
      return member.type.is_real() && member.type.scalar_bytes == 2;
    });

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
