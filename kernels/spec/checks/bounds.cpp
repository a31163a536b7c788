#include "kernels/spec/checks/bounds.hpp"

#include <algorithm>
#include <cmath>

#include "tuner/measure/statistics.hpp"

namespace tuner::kernels::spec {
namespace {

constexpr double not_compared = HUGE_VAL;
constexpr double float_roundoff = 0x1p-24;
constexpr double half_roundoff = 0x1p-11;

// The errors of a sum of n terms in sequence are random, and add up to about 0.3 √n units. Terms of
// one sign also leave a bias that grows with n, most of all if they repeat.
constexpr double units_per_root_of_terms = 4;
constexpr double fewest_terms = 1 << 16;
constexpr double bias_per_term = 1.0 / 8;
constexpr double bias_per_repeated_term = 1.0 / 2;

// Nothing tells how long a kernel's sums are if it computes its terms from no real input.
constexpr double units_without_inputs = 1 << 14;

// As shares of the number.
constexpr double widest_bound = 1.0 / 16;
constexpr double widest_for_half = 1.0 / 32;

constexpr double promoted_units = 1.0 / 64;
constexpr double units_of_rounded_constants = 8;
constexpr double exact_bound = 0.25;

// With a relative tolerance, a number near zero may be as far off as one of this share of the
// median.
constexpr double least_share_of_median = 0.05;

// Calls visit(member, scalar's index, value) for each real that the reference has written.
void for_each_real(const Output& output, const auto& visit) {
  const auto& members = output.layout().members;
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (!members[i].type.is_real()) continue;
    output.for_each_written(i, [&, member = members[i]](std::size_t scalar, double value) {
      visit(member, scalar, value);
    });
  }
}

std::vector<double> bounds_for_integers(const Output& output, double bound) {
  std::vector<double> bounds(output.scalars(), not_compared);
  for (std::size_t i = 0; i < output.layout().members.size(); ++i) {
    if (!output.layout().members[i].type.is_real())
      output.for_each_written(i, [&](std::size_t scalar, double) { bounds[scalar] = bound; });
  }
  return bounds;
}

// A few runs can miss how sensitive one number is, so each also gets the median's unit.
std::vector<double> units(const Output& output, const std::vector<Output>& nudged,
                          std::optional<double> roundoff) {
  std::vector<double> found(output.scalars());
  const auto& layout = output.layout();
  const auto members = layout.members.size();
  for (std::size_t i = 0; i < members; ++i) {
    const auto member = layout.members[i];
    if (!member.type.is_real()) continue;
    layout.read_in_parts(
        member, output.bytes(),
        [&, own = roundoff.value_or(member.roundoff)](std::size_t element, double value) {
          double change = 0;
          for (const auto& other : nudged) {
            const auto* place = other.bytes().data() + element * layout.stride + member.offset;
            const double difference = std::abs(member.type.read(place) - value);
            change = std::max(change, std::isfinite(difference) ? difference : 0);
          }
          if (std::isfinite(value))
            found[element * members + i] = own * std::abs(value) + change * (1 / nudge_roundoffs);
        });
  }
  const auto usual = medians(found, members);
  for (std::size_t i = 0; i < members; ++i) {
    for (auto scalar = i; scalar < found.size(); scalar += members) found[scalar] += usual[i];
  }
  return found;
}

// Replaces each real's unit by bound_of(member, value, unit). What is not written is not compared.
std::vector<double> from_units(const Output& output, std::vector<double> units, double for_integers,
                               const auto& bound_of) {
  const auto& layout = output.layout();
  for (std::size_t i = 0; i < layout.members.size(); ++i) {
    const auto member = layout.members[i];
    layout.read_in_parts(member, output.bytes(), [&](std::size_t element, double value) {
      const bool is_real = member.type.is_real();
      auto& bound = units[element * layout.members.size() + i];
      if (output.is_unwritten(member, element * layout.stride + member.offset)) {
        bound = not_compared;
      } else {
        bound = is_real ? bound_of(member, value, bound) : for_integers;
      }
    });
  }
  return units;
}

// Some devices flush what lies below it to zero.
double least_normal(const Member& member) {
  if (member.roundoff >= half_roundoff) return 0x1p-14;
  return member.roundoff >= float_roundoff ? 0x1p-126 : 0x1p-1022;
}

}  // namespace

std::vector<double> medians(const std::vector<double>& values, std::size_t members) {
  constexpr std::size_t samples = 10'007;
  const auto elements = values.size() / members;
  const auto count = std::min(elements, samples);
  std::vector<double> all;
  for (std::size_t member = 0; member < members; ++member) {
    std::vector<double> sample;
    for (std::size_t i = 0; i < count; ++i) {
      const double value = values[i * elements / count * members + member];
      if (std::isfinite(value) && value != 0) sample.push_back(value);
    }
    all.push_back(sample.empty() ? 0 : median(std::move(sample)));
  }
  return all;
}

std::vector<double> rounding_bounds(const Output& output, const std::vector<Output>& nudged,
                                    const InputTraits& inputs) {
  double random = units_per_root_of_terms * std::sqrt(std::max(inputs.scalars, fewest_terms));
  if (inputs.usual_term == 0) random = std::max(random, units_without_inputs);
  const double share_of_inputs =
      inputs.scalars / static_cast<double>(std::max<std::size_t>(output.scalars(), 1));
  const double bias = inputs.repeats_values ? bias_per_repeated_term : bias_per_term;
  return from_units(
      output, units(output, nudged, std::nullopt), 0,
      [&](const Member& member, double value, double unit) {
        // A sum that is many times a term's size has that many terms of one sign. A mean hides
        // that, so it has at least its share of the inputs.
        const double in_sizes =
            inputs.usual_term > 0 && std::isfinite(value) ? std::abs(value) / inputs.usual_term : 0;
        const double terms = std::clamp(in_sizes, share_of_inputs, inputs.scalars);
        const double count = random + bias * terms;
        const double widest = member.roundoff >= half_roundoff ? widest_for_half : widest_bound;
        double bound = std::min(count, widest / member.roundoff) * unit;
        // A unit that comes from rounding halves is that coarse, whatever the output's type.
        if (inputs.has_halves && member.roundoff < half_roundoff && std::isfinite(value))
          bound = std::min(bound, widest_for_half / half_roundoff * unit +
                                      count * member.roundoff * std::abs(value));
        return bound + least_normal(member);
      });
}

std::vector<double> promoted_bounds(const Output& output, const std::vector<Output>& nudged,
                                    const std::vector<Output>& other_scalars,
                                    bool has_rounded_constants) {
  auto bounds = units(output, nudged, float_roundoff);
  const auto by_scalars =
      other_scalars.empty() ? std::vector<double>() : units(output, other_scalars, 0);
  const double share = has_rounded_constants ? units_of_rounded_constants : promoted_units;
  for (std::size_t i = 0; i < bounds.size(); ++i) {
    const double more = by_scalars.empty() ? 0 : nudge_roundoffs * by_scalars[i];
    bounds[i] = std::min(share * bounds[i] + more, units_of_rounded_constants * bounds[i]);
  }
  return from_units(output, std::move(bounds), not_compared,
                    [](const Member& member, double /*value*/, double bound) {
                      return member.roundoff <= float_roundoff ? bound : not_compared;
                    });
}

std::vector<double> exact_bounds(const Output& output) {
  auto bounds = bounds_for_integers(output, not_compared);
  for_each_real(output,
                [&](const Member&, std::size_t scalar, double) { bounds[scalar] = exact_bound; });
  return bounds;
}

void leave_out_not_finite(const Output& output, std::vector<double>& bounds) {
  for_each_real(output, [&](const Member&, std::size_t scalar, double value) {
    if (!std::isfinite(value)) bounds[scalar] = not_compared;
  });
}

double evidence_of_exactness(const Output& output) {
  double bits = 0;
  bool is_whole = true;
  for_each_real(output, [&](const Member& member, std::size_t /*scalar*/, double value) {
    const double gap = 2 * member.roundoff * std::abs(value);  // at most, to the next number
    is_whole =
        is_whole && gap <= 1 && value == static_cast<double>(static_cast<std::int64_t>(value));
    if (is_whole && value != 0 && bits < enough_evidence) bits -= std::ilogb(gap);
  });
  return is_whole ? bits : 0;
}

double apply_tolerance(const Tolerance& tolerance, const Output& output, bool replaces,
                       std::vector<double>& bounds) {
  using Method = Tolerance::Method;
  const auto& layout = output.layout();
  const auto is_meant = [&](const Member& member) { return tolerance.applies_to(member.type); };
  if (std::ranges::none_of(layout.members, is_meant)) return 0;
  std::vector<double> sizes(output.scalars());
  layout.for_each(output.bytes().size(), [&](std::size_t i, std::size_t scalar, std::size_t at) {
    const double size = std::abs(layout.members[i].type.read(&output.bytes()[at]));
    sizes[scalar] = std::isfinite(size) ? size : 0;
  });
  const auto usual = medians(sizes, layout.members.size());
  const auto method = tolerance.method.value_or(Method::relative);
  for (std::size_t i = 0; i < bounds.size(); ++i) {
    const auto member = i % layout.members.size();
    if (!is_meant(layout.members[member]) || std::isinf(bounds[i])) continue;
    // Terms cancel more on our signed inputs than the file's tolerance was chosen for.
    const double size = replaces ? std::max(sizes[i], least_share_of_median * usual[member])
                                 : sizes[i] + 4 * usual[member];
    double bound = method == Method::summed ? 0 : tolerance.limit();
    if (method == Method::relative) bound *= size;
    if (method == Method::close && layout.members[member].type.is_real())
      bound += Tolerance::share_when_close * (replaces ? sizes[i] : size);
    bounds[i] = replaces ? bound : std::max(bound, bounds[i]);
  }
  return method == Method::summed ? tolerance.limit() : 0;
}

}  // namespace tuner::kernels::spec
