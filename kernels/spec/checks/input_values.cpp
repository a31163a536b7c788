#include "kernels/spec/checks/input_values.hpp"

#include <array>
#include <bit>
#include <mutex>

#include "tuner/space/random.hpp"

namespace tuner::kernels::spec {
namespace {

using Values = InputSet::Values;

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

}  // namespace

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

}  // namespace tuner::kernels::spec
