#include "kernels/spec/checks/expectation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>

namespace tuner::kernels::spec {
namespace {

constexpr double untouched_roundoffs = 4;

std::string place_of(const Output& output, std::size_t member, std::size_t scalar) {
  const auto& layout = output.layout();
  const auto field = layout.is_struct ? fmt::format(", field {},", member + 1) : "";
  if (output.comparison() == Comparison::sum) return "'s sum" + field;
  return fmt::format("{}[{}]{}",
                     output.comparison() == Comparison::unordered ? ", sorted, at " : "",
                     scalar / layout.members.size(), field);
}

// Sorting and summing move the scalars, so one bound must serve them all.
double bound_as(Comparison comparison, const Expectation& expectation) {
  double bound = 0;
  for (const double each : expectation.bounds) {
    if (std::isfinite(each))
      bound = comparison == Comparison::sum ? std::hypot(bound, each) : std::max(bound, each);
  }
  return bound;
}

// Any two outputs whose terms cancel have the same sum.
bool sums_to_nothing(const Layout& layout, const Expectation& expectation,
                     std::span<const std::byte> poison) {
  const Output sum(layout, Comparison::sum, expectation.bytes, poison);
  const double bound = bound_as(Comparison::sum, expectation);
  return std::ranges::all_of(sum.layout().members, [&](const Member& member) {
    return std::abs(member.type.read(&sum.bytes()[member.offset])) <= bound;
  });
}

bool agree_as(Comparison comparison, const Output& output, const Expectation& expectation,
              std::span<const std::byte> poison) {
  const double bound = bound_as(comparison, expectation);
  const Output ours(output.layout(), comparison, output.bytes(), poison);
  const Output theirs(output.layout(), comparison, expectation.bytes, poison);
  const std::vector bounds(ours.scalars(), bound);
  return !judge(ours, {theirs.bytes(), bounds}).fault;
}

bool are_same(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

std::string unwritten_text(double given) {
  return std::isnan(given) ? " is not written" : " is not written, or is read before it is";
}

std::string difference_text(const Member& member, double given, double right) {
  const int digits = member.roundoff < 1e-10 ? 17 : 9;
  return fmt::format(" is {:.{}g}, not {:.{}g}", given, digits, right, digits);
}

// For an output that the reference leaves as it was.
double untouched_bound(const Member& member, double right) {
  return std::isfinite(right) ? untouched_roundoffs * member.roundoff * std::abs(right) : 0;
}

}  // namespace

std::string Tolerance::text() const {
  constexpr std::array names{"relative", "absolute", "summed over the buffer", "as numpy.allclose"};
  return fmt::format("{:g}, {}", limit(),
                     names.at(static_cast<std::size_t>(method.value_or(Method::relative))));
}

Output::Output(const Layout& layout, Comparison comparison, std::span<const std::byte> buffer,
               std::span<const std::byte> poison)
    : layout_(layout), comparison_(comparison), buffer_(buffer), poison_(poison) {
  if (comparison == Comparison::sum) sum();
  if (comparison == Comparison::unordered) sort();
}

// Each field of a struct has a sum of its own.
void Output::sum() {
  const std::size_t count = layout_.is_struct ? layout_.members.size() : 1;
  std::vector<long double> reals(count);
  std::vector<std::uint64_t> wholes(count);
  layout_.for_each(buffer_.size(), [&](std::size_t i, std::size_t, std::size_t offset) {
    const auto& member = layout_.members[i];
    if (is_poison(member, offset)) return;
    reals[i % count] += member.type.read(&buffer_[offset]);
    wholes[i % count] += static_cast<std::uint64_t>(member.type.read_whole(&buffer_[offset]));
  });
  constexpr std::size_t width = 8;
  layout_.members.resize(count);
  layout_.stride = count * width;
  changed_.resize(layout_.stride);
  for (std::size_t i = 0; i < count; ++i) {
    auto& member = layout_.members[i];
    member.type.scalar_bytes = width;
    member.offset = i * width;
    std::memcpy(&changed_[member.offset], &wholes[i], width);
    if (member.type.is_real())
      member.type.write(static_cast<double>(reals[i]), start_of(changed_) + member.offset);
  }
}

// Integers decide first, as rounding can swap two elements whose reals are close.
void Output::sort() {
  std::string cleared(buffer_.size(), '\0');
  layout_.for_each(buffer_.size(), [&](std::size_t i, std::size_t, std::size_t offset) {
    const auto& member = layout_.members[i];
    if (!is_poison(member, offset))
      std::memcpy(&cleared[offset], &buffer_[offset], member.type.scalar_bytes);
  });
  auto keys = layout_.members;
  std::ranges::stable_partition(keys, [](const Member& key) { return !key.type.is_real(); });
  const auto bytes = bytes_of(cleared);
  const auto stride = layout_.stride;
  const auto compare = [&](const Member& key, std::size_t a, std::size_t b) {
    const auto *first = &bytes[a * stride + key.offset], *second = &bytes[b * stride + key.offset];
    return key.type.is_real() ? std::weak_order(key.type.read(first), key.type.read(second))
                              : key.type.read_whole(first) <=> key.type.read_whole(second);
  };
  std::vector<std::size_t> order(bytes.size() / stride);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](std::size_t a, std::size_t b) {
    for (const auto& key : keys) {
      if (const auto result = compare(key, a, b); result != 0) return result < 0;
    }
    return false;
  });
  changed_.reserve(cleared.size());
  for (const auto index : order) changed_.append(cleared, index * stride, stride);
}

Judgement judge(const Output& output, const Expectation& expectation) {
  const auto actual = output.bytes();
  const auto& expected = expectation.bytes;
  Judgement judgement;
  if (std::memcmp(actual.data(), expected.data(), expected.size()) == 0) return judgement;
  double excess = 0;
  output.layout().for_each(expected.size(), [&](std::size_t i, std::size_t scalar, std::size_t at) {
    const auto& member = output.layout().members[i];
    const auto& type = member.type;
    if (judgement.fault) return;
    const double right = type.read(&expected[at]);
    const double given = type.read(&actual[at]);
    const double bound =
        expectation.bounds.empty() ? untouched_bound(member, right) : expectation.bounds[scalar];
    if (std::isinf(bound)) return;
    const bool is_same = type.is_real()
                             ? are_same(right, given)
                             : type.read_whole(&expected[at]) == type.read_whole(&actual[at]);
    if (is_same && !(std::isnan(given) && output.is_unwritten(member, at))) return;
    const double error = std::max(std::abs(given - right), type.is_real() ? 0.0 : 1.0);
    if (!(error <= bound)) excess += error;
    const bool is_unwritten = !(error <= bound) && output.is_unwritten(member, at);
    if (!is_unwritten && (error <= bound || excess <= expectation.allowance)) {
      judgement.largest_error = std::max(judgement.largest_error, error);
      return;
    }
    judgement.fault =
        place_of(output, i, scalar) +
        (is_unwritten ? unwritten_text(given) : difference_text(member, given, right));
    if (expectation.allowance > 0)
      *judgement.fault += fmt::format(", and the differences sum to {:.3g}", excess);
  });
  return judgement;
}

std::string other_comparison(const Output& output, const Expectation& expectation,
                             std::span<const std::byte> poison) {
  constexpr std::size_t most_sorted = 4'000'000;
  if (output.comparison() != Comparison::elements || output.scalars() < 2) return {};
  const auto advice = [](const char* finding, const char* setting) {
    return fmt::format(R"(; {}, and if that is all that counts, give the argument "Compare": "{}")",
                       finding, setting);
  };
  if (!agree_as(Comparison::sum, output, expectation, poison)) return {};
  if (output.scalars() <= most_sorted &&
      agree_as(Comparison::unordered, output, expectation, poison))
    return advice("it has the same elements in another order", "unordered");
  if (sums_to_nothing(output.layout(), expectation, poison)) return {};

  // Errors that are small, or few among many, leave the sum alone too.
  std::size_t moved = 0;
  std::size_t used = 0;
  output.layout().for_each(output.bytes().size(), [&](std::size_t i, std::size_t, std::size_t at) {
    const auto& type = output.layout().members[i].type;
    const double right = type.read(&expectation.bytes[at]);
    const double given = type.read(&output.bytes()[at]);
    used += right != 0 || given != 0 ? 1 : 0;
    moved += std::abs(given - right) > std::abs(right) / 100 ? 1 : 0;
  });
  return 2 * moved >= used ? advice("its sum is the same", "sum") : "";
}

}  // namespace tuner::kernels::spec
