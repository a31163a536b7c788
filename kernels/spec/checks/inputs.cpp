#include "kernels/spec/checks/inputs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <functional>
#include <set>

#include "kernels/spec/checks/input_values.hpp"
#include "kernels/spec/checks/input_zeros.hpp"
#include "tuner/measure/statistics.hpp"
#include "tuner/space/random.hpp"

namespace tuner::kernels::spec {
namespace {

using Values = InputSet::Values;

// Each mark gives another, so that a copy from one guard zone to the next shows.
std::vector<std::byte> guard_of(const ElementType& type, double value, std::size_t mark) {
  std::vector<std::byte> bytes(type.scalar_bytes);
  type.write(value, bytes.data());
  bytes.front() ^= static_cast<std::byte>(mark % 32);
  return bytes;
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

Inputs make_inputs(const std::vector<Argument>& arguments, const Inputs& file, const InputSet& set,
                   std::uint64_t round) {
  auto inputs = file;
  const auto seed = Random(round << 8U | static_cast<std::uint64_t>(set.values)).next();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    auto& host = inputs[i];
    const auto fill = set.fill(i);
    host.is_poisoned = fill == Fill::poison || fill == Fill::probe;
    const auto& argument = arguments[i];
    const bool may_be_updated = set.targets.empty() ? argument.is_written : set.is_target(i);
    if (fill != Fill::as_file && fill != Fill::poison)
      vary(host, argument, fill, set.values, may_be_updated,
           set.is_apart(i) ? Random(seed + i).next() : seed, i);
  }
  if (set.values == Values::zeros) add_zeros(arguments, inputs, set, ~seed);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    auto& host = inputs[i];
    const auto& argument = arguments[i];
    if (set.build == InputSet::Build::promoted)
      promote(host, argument.memory == Argument::Memory::scalar);
    if (set.fill(i) == Fill::poison)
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
