#include "kernels/native/rng/generator.hpp"

#include <algorithm>

#include "tuner/core/error.hpp"

namespace tuner::kernels::native {
namespace {

template <typename Item>
const Item& named(const std::vector<Item>& all, const Shape& shape, const std::string& argument) {
  const auto name = to_text(shape.at(argument));
  const auto found = std::ranges::find(all, name, &Item::name);
  if (found == all.end()) throw InputError("unknown " + argument + " '" + name + "'");
  return *found;
}

std::uint64_t count_in(const Shape& shape, const char* name, std::int64_t usual) {
  return static_cast<std::uint64_t>(value_or(shape, name, usual));
}

}  // namespace

const std::vector<Engine>& engines() {
  static const std::vector<Engine> all{
      {"philox4x32_10", Family::counters},       {"threefry2x32_20", Family::counters},
      {"threefry2x64_20", Family::counters},     {"threefry4x32_20", Family::counters},
      {"threefry4x64_20", Family::counters},     {"xorwow", Family::recurrences, 17, 67},
      {"mrg31k3p", Family::recurrences, 17, 72}, {"mrg32k3a", Family::recurrences, 17, 76},
      {"lfsr113", Family::recurrences, 17, 55},  {"mtgp32", Family::twisters, 10},
      {"mt19937", Family::twisters, 10},         {"sobol32", Family::sobol},
      {"scrambled_sobol32", Family::sobol},      {"sobol64", Family::sobol},
      {"scrambled_sobol64", Family::sobol}};
  return all;
}

const std::vector<Distribution>& distributions() {
  static const std::vector<Distribution> all{{"uniform-uint", Kind::bits, 4},
                                             {"uniform-uchar", Kind::bits, 1},
                                             {"uniform-ushort", Kind::bits, 2},
                                             {"uniform-half", Kind::uniform, 2},
                                             {"uniform-float", Kind::uniform, 4},
                                             {"uniform-double", Kind::uniform, 8},
                                             {"normal-half", Kind::normal, 2},
                                             {"normal-float", Kind::normal, 4},
                                             {"normal-double", Kind::normal, 8},
                                             {"log-normal-half", Kind::log_normal, 2},
                                             {"log-normal-float", Kind::log_normal, 4},
                                             {"log-normal-double", Kind::log_normal, 8},
                                             {"poisson", Kind::poisson, 4}};
  return all;
}

Draw::Draw(const Shape& shape)
    : engine(named(engines(), shape, "engine")),
      distribution(named(distributions(), shape, "distribution")),
      lambda(value_or(shape, "lambda", 0.0)),
      dimensions(count_in(shape, "dimensions", 1)),
      seed(count_in(shape, "seed", 0)),
      first(count_in(shape, "offset", 0)),
      count(count_in(shape, "n", 0) / dimensions * dimensions),
      stream_bits(engine.usual_stream_bits) {}

}  // namespace tuner::kernels::native
