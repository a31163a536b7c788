// The host's generators are held against others', and the kernels against the host's.
#include <algorithm>
#include <boost/random/sobol.hpp>
#include <cstring>
#include <numbers>
#include <random>
#include <ranges>

#include "kernels/native/rng/reference.hpp"
#include "kernels/numbers.hpp"
#include "kernels/spaces.hpp"
#include "tests/support/native.hpp"
#include "tests/support/skip.hpp"

using namespace tuner;
using namespace tuner::kernels::native;

namespace {

using Draws = kernels::native::Words;

constexpr std::uint64_t streams = 1U << 17U;

Draw draw_of(const std::string& engine, const std::string& more) {
  return Draw(overlay(parse_assignments("distribution=uniform-uint n=4 engine=" + engine),
                      parse_assignments(more)));
}

Draws words_of(const Draw& draw) {
  Draws words(draw.count);
  std::memcpy(words.data(), reference_values(draw, 0, draw.count).data(), 4 * draw.count);
  return words;
}

Draws words_at(const std::string& engine, std::uint64_t stream, std::uint64_t draws,
               const std::string& more = "n=2") {
  return words_of(
      draw_of(engine, more + " offset=" + std::to_string(draws * streams + 4 * stream)));
}

std::vector<double> numbers_of(const Draw& draw) {
  const auto& of = draw.distribution;
  const auto bytes = reference_values(draw, 0, draw.count);
  std::vector<double> numbers(draw.count);
  if (of.kind != Kind::bits && of.kind != Kind::poisson) {
    kernels::decode(of.precision(), bytes.data(), numbers);
    return numbers;
  }
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    std::uint32_t whole = 0;
    std::memcpy(&whole, &bytes[i * of.bytes], of.bytes);
    numbers[i] = whole;
  }
  return numbers;
}

double share_up_to(const Draw& draw, double x) {
  const auto& of = draw.distribution;
  if (of.kind == Kind::bits) return (x + 1) / std::pow(256, of.bytes);
  if (of.kind == Kind::uniform) return x;
  if (of.kind != Kind::poisson)
    return std::erfc(-(of.kind == Kind::normal ? x : std::log(x)) / std::numbers::sqrt2) / 2;
  double sum = 0;
  double term = std::exp(-draw.lambda);
  for (int k = 0; k <= x; term *= draw.lambda / ++k) sum += term;
  return sum;
}

// Kolmogorov and Smirnov's statistic, which chance takes past 2.2 once in 8000 times.
double misfit(const Draw& draw) {
  auto numbers = numbers_of(draw);
  std::ranges::sort(numbers);
  const auto count = static_cast<double>(numbers.size());
  double largest = 0;
  for (std::size_t i = 1; i < numbers.size(); ++i) {
    if (numbers[i] == numbers[i - 1]) continue;
    largest = std::max(
        largest, std::abs(static_cast<double>(i) / count - share_up_to(draw, numbers[i - 1])));
  }
  return largest * std::sqrt(count);
}

// In standard deviations.
double correlation(const std::vector<double>& normal, std::size_t lag) {
  double sum = 0;
  for (auto i = lag; i < normal.size(); ++i) sum += normal[i] * normal[i - lag];
  return std::abs(sum) / std::sqrt(static_cast<double>(normal.size() - lag));
}

bool is_here(const Engine& engine) { return engine.name != "mtgp32" || mtgp_sets().count > 0; }

}  // namespace

TEST_CASE("The counter-based engines give Random123's known answers") {
  CHECK(words_at("philox4x32_10", 0, 0) == Draws{0x6627e8d5, 0xe169c58d});
  CHECK(words_at("threefry2x32_20", 0, 0) == Draws{0x6b200159, 0x99ba4efe});
  CHECK(words_at("threefry4x32_20", 0, 0) == Draws{0x9c6ca96a, 0xe17eae66});
  CHECK(words_at("threefry2x64_20", 0, 0) == Draws{0xc2c69865, 0xc2b6e3a8});
  CHECK(words_at("threefry4x64_20", 1, 0) == Draws{0x282434dc, 0x4bd25e16});
}

TEST_CASE("xorwow and mrg32k3a give what cuRAND 10.4 gives, in far streams and at far offsets") {
  CHECK(words_at("xorwow", 0, 0) == Draws{246875399, 3690007200});
  CHECK(words_at("xorwow", 1, 0) == Draws{3882457841, 2519596368});
  CHECK(words_at("xorwow", 70001, 4'000'000'000) == Draws{3818342867, 3593571214});
  CHECK(words_at("mrg32k3a", 0, 0) == Draws{545508589, 1368065410});
  CHECK(words_at("mrg32k3a", 1, 0) == Draws{341016048, 2063042364});
  CHECK(words_at("mrg32k3a", 70001, 4'000'000'000) == Draws{1139132176, 1443641388});
}

TEST_CASE("From the seeds 12345, mrg31k3p gives Theano's samples, and lfsr113 GSL's taus113") {
  const auto first_fraction = [](std::uint64_t stream) {
    return (words_at("mrg31k3p", stream, 0).front() >> 1U) * 0x1p-31;
  };
  CHECK(first_fraction(0) == 0.7353244530968368);
  CHECK(first_fraction(1) == 0.2585685825906694);
  CHECK(words_at("lfsr113", 0, 0) == Draws{3338197162, 227261592});
  CHECK(words_at("lfsr113", 0, 4'000'000).front() == 3322148423);
}

TEST_CASE("An offset gives what running up to it gives") {
  for (const auto& engine : engines()) {
    if (!is_here(engine)) continue;
    auto whole = draw_of(engine.name, "n=100003 seed=7");
    auto rest = draw_of(engine.name, "n=1000 seed=7 offset=99003");
    whole.stream_bits = rest.stream_bits = 3;
    INFO(engine.name);
    CHECK(std::ranges::equal(words_of(rest), words_of(whole) | std::views::drop(99003)));
  }
}

TEST_CASE("mt19937's first stream is the standard library's") {
  std::mt19937 standard(5489);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  standard.discard(1024 + 5);
  CHECK(words_of(draw_of("mt19937", "seed=5489 offset=1048581")).front() == standard());
}

TEST_CASE("mtgp32's first stream is cuRAND's", "[optional][curand]") {
  if (mtgp_sets().header.find("curand") == std::string::npos)
    return tests::skip("cuRAND's header with MTGP's parameters is not installed");
  const auto words = words_of(draw_of("mtgp32", "seed=1 n=256"));
  CHECK(mtgp_sets().count == 200);
  CHECK(Draws{words[0], words[1], words[255]} == Draws{360948779, 1200908298, 39615257});
}

TEST_CASE("Sobol's points are Boost's, and scrambling keeps one in each interval") {
  boost::random::sobol theirs(most_dimensions);
  theirs.seed(123456788);  // it leaves out the point 0
  const auto draw = draw_of("sobol64", "");
  std::vector<std::uint64_t> ours(1);
  for (std::uint64_t dimension = 0; dimension < most_dimensions; ++dimension) {
    sobol_fractions(draw, dimension, 123456789, ours);
    REQUIRE(ours.front() == theirs());
  }
  auto words = words_of(draw_of("scrambled_sobol32", "n=1024 seed=3"));
  CHECK(words != words_of(draw_of("scrambled_sobol32", "n=1024 seed=4")));
  std::ranges::sort(words);
  for (std::uint32_t i = 0; i < words.size(); ++i) REQUIRE(words[i] >> 22U == i);
}

TEST_CASE("Each engine's values fit each distribution, and do not follow their neighbours") {
  for (const auto& engine : engines()) {
    if (!is_here(engine)) continue;
    for (const auto& distribution : distributions()) {
      INFO(engine.name << " " << distribution.name);
      const auto draw =
          draw_of(engine.name, "n=20000 seed=11 lambda=10.0 distribution=" + distribution.name);
      CHECK(misfit(draw) < 2.2);
      if (distribution.name != "normal-float" || engine.family == Family::sobol) continue;
      for (const auto lag : {1U, 2U, 4U, 1024U}) CHECK(correlation(numbers_of(draw), lag) < 4.5);
    }
  }
  for (const std::string lambda : {"0.01", "600.5"})
    CHECK(misfit(draw_of("xorwow", "n=20000 distribution=poisson lambda=" + lambda)) < 2.2);
}

TEST_CASE("The kernels give the host's values: each engine's, and each distribution's") {
  for (std::size_t i = 0; i < engines().size(); ++i) {
    const auto& engine = engines()[i];
    if (!is_here(engine)) continue;
    tests::Native("rng", Precision::unstated,
                  "n=600011 dimensions=3 engine=" + engine.name +
                      " distribution=" + distributions()[(i + 8) % distributions().size()].name)
        .require_right("");
  }
}

TEST_CASE("The sequence is the same for other launch parameters, unless the ordering is dynamic") {
  tests::Native usual("rng", Precision::unstated, "n=600011 engine=xorwow");
  usual.require_right("ITEMS=32 LOCKSTEP=0");
  const auto fewer = overlay(usual.session.installation().current, {{"STREAM_BITS", 10}});
  CHECK(kernels::refusal(usual.problem, usual.device, fewer).has_value());
  tests::Native("rng", Precision::unstated, "n=600011 engine=xorwow ordering=dynamic")
      .require_right("STREAM_BITS=10");
}

TEST_CASE("One wrong bit of an integer is seen, and a normal value that is a little off") {
  for (const std::string name : {"uniform-uint", "normal-float"}) {
    const auto draw = draw_of("xorwow", "n=9000 distribution=" + name);
    const auto wanted = reference_values(draw, 0, draw.count);
    auto got = wanted;
    got[4 * 8000 + (name == "uniform-uint" ? 0 : 2)] ^= std::byte{1};
    CHECK_THAT(compare_values(draw.distribution, 0, got, wanted).value_or(""), has("value 8000 "));
  }
}
