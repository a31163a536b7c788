#include "kernels/source/bounds.hpp"

#include <algorithm>
#include <cmath>

#include "tuner/measure/statistics.hpp"

namespace tuner::kernels::source {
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

constexpr double promoted_units = 8;
constexpr double exact_bound = 0.25;

// With a relative tolerance, a number near zero may be as far off as one of this share of the
// median.
constexpr double least_share_of_median = 0.05;

// Calls visit(member, scalar's index, value) for each real that the reference has written.
void for_each_real(const Output& output, const auto& visit) {
  const auto bytes = output.bytes();
  output.layout().for_each(bytes.size(), [&](std::size_t i, std::size_t scalar, std::size_t at) {
    const auto& member = output.layout().members[i];
    if (member.type.is_real() && !output.is_unwritten(member, at))
      visit(member, scalar, member.type.read(&bytes[at]));
  });
}

std::vector<double> bounds_for_integers(const Output& output, double bound) {
  std::vector<double> bounds(output.scalars(), not_compared);
  output.layout().for_each(output.bytes().size(),
                           [&](std::size_t i, std::size_t scalar, std::size_t at) {
                             const auto& member = output.layout().members[i];
                             if (!member.type.is_real() && !output.is_unwritten(member, at))
                               bounds[scalar] = bound;
                           });
  return bounds;
}

// For each member, over a sample of the values that are finite and not 0.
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

// A few runs can miss how sensitive one number is, so each also gets the median's unit.
std::vector<double> units(const Output& output, const std::vector<Output>& nudged,
                          std::optional<double> roundoff) {
  std::vector<double> found(output.scalars());
  const auto members = output.layout().members.size();
  for_each_real(output, [&](const Member& member, std::size_t scalar, double value) {
    const auto at = scalar / members * output.layout().stride + member.offset;
    double change = 0;
    for (const auto& other : nudged) {
      const double difference = std::abs(member.type.read(&other.bytes()[at]) - value);
      if (std::isfinite(difference)) change = std::max(change, difference);
    }
    if (std::isfinite(value))
      found[scalar] =
          roundoff.value_or(member.roundoff) * std::abs(value) + change / nudge_roundoffs;
  });
  const auto usual = medians(found, members);
  for (std::size_t i = 0; i < found.size(); ++i) found[i] += usual[i % members];
  return found;
}

// Some devices flush what lies below it to zero.
double least_normal(const Member& member) {
  if (member.roundoff >= half_roundoff) return 0x1p-14;
  return member.roundoff >= float_roundoff ? 0x1p-126 : 0x1p-1022;
}

}  // namespace

std::vector<double> rounding_bounds(const Output& output, const std::vector<Output>& nudged,
                                    const InputTraits& inputs) {
  auto bounds = bounds_for_integers(output, 0);
  if (!output.layout().has_reals()) return bounds;
  const auto unit = units(output, nudged, std::nullopt);
  double random = units_per_root_of_terms * std::sqrt(std::max(inputs.scalars, fewest_terms));
  if (inputs.usual_term == 0) random = std::max(random, units_without_inputs);
  const double share_of_inputs =
      inputs.scalars / static_cast<double>(std::max<std::size_t>(output.scalars(), 1));
  const double bias = inputs.repeats_values ? bias_per_repeated_term : bias_per_term;
  for_each_real(output, [&](const Member& member, std::size_t scalar, double value) {
    // A sum that is many times a term's size has that many terms of one sign. A mean hides that,
    // so it has at least its share of the inputs.
    const double in_sizes =
        inputs.usual_term > 0 && std::isfinite(value) ? std::abs(value) / inputs.usual_term : 0;
    const double terms = std::clamp(in_sizes, share_of_inputs, inputs.scalars);
    const double widest = member.roundoff >= half_roundoff ? widest_for_half : widest_bound;
    bounds[scalar] = std::min(random + bias * terms, widest / member.roundoff) * unit[scalar] +
                     least_normal(member);
  });
  return bounds;
}

std::vector<double> promoted_bounds(const Output& output, const std::vector<Output>& nudged) {
  auto bounds = bounds_for_integers(output, not_compared);
  const auto unit = units(output, nudged, float_roundoff);
  for_each_real(output, [&](const Member& member, std::size_t scalar, double /*value*/) {
    if (member.roundoff <= float_roundoff) bounds[scalar] = promoted_units * unit[scalar];
  });
  return bounds;
}

bool agrees_with_plain(const Output& promoted, const Layout& layout, const Expectation& plain) {
  const auto& members = promoted.layout().members;
  const bool is_sum = promoted.comparison() == Comparison::sum;
  const auto& stored = is_sum ? promoted.layout() : layout;
  bool agrees = true;
  for_each_real(promoted, [&](const Member& /*member*/, std::size_t scalar, double value) {
    const auto& member = stored.members[scalar % members.size()];
    const double right =
        member.type.read(&plain.bytes[scalar / members.size() * stored.stride + member.offset]);
    if (std::isfinite(right) &&
        !(std::abs(value - right) <= plain.bounds[scalar] + plain.allowance))
      agrees = false;
  });
  return agrees;
}

std::vector<double> exact_bounds(const Output& output) {
  auto bounds = bounds_for_integers(output, not_compared);
  for_each_real(output,
                [&](const Member&, std::size_t scalar, double) { bounds[scalar] = exact_bound; });
  return bounds;
}

double evidence_of_exactness(const Output& output) {
  double bits = 0;
  bool is_whole = true;
  for_each_real(output, [&](const Member& member, std::size_t /*scalar*/, double value) {
    const double gap = 2 * member.roundoff * std::abs(value);  // at most, to the next number
    is_whole = is_whole && gap <= 1 && value == std::trunc(value);
    if (is_whole && value != 0) bits -= std::ilogb(gap);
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
    bounds[i] = replaces ? bound : std::max(bound, bounds[i]);
  }
  return method == Method::summed ? tolerance.limit() : 0;
}

}  // namespace tuner::kernels::source
