#include "kernels/spec/checks/input_zeros.hpp"

#include <bit>
#include <numbers>

#include "kernels/spec/checks/input_values.hpp"
#include "tuner/space/random.hpp"

namespace tuner::kernels::spec {
namespace {

constexpr double share_of_zeros = 0.25;

// The offsets of a member's scalars that are zero whatever the draws. A single one lies at no
// simple fraction of the buffer, where an image's rows would begin.
std::vector<std::size_t> sure_zeros(const HostArgument& host, const Member& member,
                                    const InputSet& set) {
  const auto stride = host.layout.stride;
  const auto elements = host.data.size() / stride;
  const auto own = set.own_zeros.value_or(InputSet::OwnZeros());
  const auto inside = static_cast<std::size_t>(static_cast<double>(elements) / std::numbers::e);
  const auto step = own.period == 0 || set.has_single_zero ? elements : own.period;
  std::vector<std::size_t> offsets;
  for (auto i = own.period == 0 ? inside : own.phase; i < elements; i += step)
    offsets.push_back(i * stride + member.offset);
  return offsets;
}

// In structured data equal values must stay equal, also across buffers. So there the value decides.
void zero_a_share(HostArgument& host, const Member& member, bool is_structured, Random random) {
  host.layout.transform(member, writable_bytes_of(host.data), [=](std::size_t at, double value) {
    auto draws = is_structured ? Random(std::bit_cast<std::uint64_t>(value)) : random.after(at);
    return draws.uniform() < share_of_zeros && std::isfinite(value) ? 0 : value;
  });
}

bool has_zero(const HostArgument& host, const Member& member) {
  bool is_found = false;
  host.layout.read(member, bytes_of(host.data),
                   [&](std::size_t, double value) { is_found |= value == 0; });
  return is_found;
}

void zero_in_structured(const std::vector<Argument>& arguments, Inputs& inputs, const InputSet& set,
                        double chosen) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!arguments[i].is_structured || !set.is_varied(i)) continue;
    for (const auto& member : inputs[i].layout.members) {
      if (!member.type.is_real()) continue;
      inputs[i].layout.transform(member, writable_bytes_of(inputs[i].data),
                                 [=](std::size_t, double x) { return x == chosen ? 0 : x; });
    }
  }
}

// Calls visit(argument's index, member) for each member that gets zeros.
void for_each_target(const Inputs& inputs, const InputSet& set, const auto& visit) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const auto& members = inputs[i].layout.members;
    for (std::size_t m = 0; m < members.size() && set.is_target(i); ++m) {
      if (members[m].type.is_real() && (!set.own_zeros || set.own_zeros->member == m))
        visit(i, members[m]);
    }
  }
}

}  // namespace

void add_zeros(const std::vector<Argument>& arguments, Inputs& inputs, const InputSet& set,
               std::uint64_t seed) {
  const bool has_share = !set.has_single_zero && (!set.own_zeros || set.own_zeros->period == 0);
  Random seeds(seed);
  for_each_target(inputs, set, [&](std::size_t i, const Member& member) {
    if (has_share)
      zero_a_share(inputs[i], member, arguments[i].is_structured, Random(seeds.next()));
  });
  for_each_target(inputs, set, [&](std::size_t i, const Member& member) {
    auto& host = inputs[i];
    const bool is_structured = arguments[i].is_structured;
    if (has_share && is_structured && has_zero(host, member)) return;
    for (const auto offset : sure_zeros(host, member, set)) {
      auto* const place = &writable_bytes_of(host.data)[offset];
      const double value = member.type.read(place);
      if (!std::isfinite(value)) continue;
      if (is_structured) zero_in_structured(arguments, inputs, set, value);
      member.type.write(0, place);
    }
  });
}

// They are small enough to change few other decisions, and large enough to survive a sum with the
// buffer's other values.
Inputs with_zeros_ranked(Inputs inputs, const InputSet& set, bool is_reversed) {
  Random seeds(1);
  for_each_target(inputs, set, [&](std::size_t i, const Member& member) {
    auto& host = inputs[i];
    const double size = range_of(host, member).size();
    const double most = (size > 0 ? size : 1) * std::max(0x1p-16, 32 * member.roundoff);
    host.layout.transform(member, writable_bytes_of(host.data),
                          [=, random = Random(seeds.next())](std::size_t at, double value) {
                            const double rank = random.after(at).uniform();
                            return value == 0 ? most * (is_reversed ? 2 - rank : 1 + rank) : value;
                          });
  });
  return inputs;
}

}  // namespace tuner::kernels::spec
