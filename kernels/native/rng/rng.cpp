#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "kernels/native/native_kernel.hpp"
#include "kernels/native/rng/reference.hpp"
#include "tuner/core/error.hpp"

namespace tuner::kernels::native {
namespace {

// Only benchmarks make larger outputs than this. Those are checked at both ends only.
constexpr std::uint64_t most_checked_bytes = std::uint64_t{128} << 20U;
constexpr std::uint64_t end_values = std::uint64_t{1} << 21U;
constexpr double usual_lambda = 10;

const std::array<std::string, 4> family_names{"counters", "recurrences", "twisters", "sobol"};

const std::string& family_name(const Engine& engine) {
  return family_names.at(static_cast<std::size_t>(engine.family));
}

// With `earlier` in the shape, a call for that many values comes first.
class RngTask final : public Task {
 public:
  RngTask(const Shape& shape, const Backend& backend)
      : draw_(shape),
        earlier_(value_or<std::int64_t>(shape, "earlier", 0)),
        out_(backend, draw_.count * draw_.distribution.bytes) {
    if (out_.size() <= most_checked_bytes) {
      pieces_ = {{0, draw_.count}};
    } else {
      pieces_ = {{0, end_values}, {draw_.count - end_values, end_values}};
    }
  }

  void adapt(const Configuration& candidate) override {
    const auto bits = static_cast<int>(integer(candidate, "STREAM_BITS"));
    if (!pieces_.front().wanted.empty() && bits == draw_.stream_bits) return;
    draw_.stream_bits = bits;
    for (auto& piece : pieces_) piece.wanted = reference_values(draw_, piece.at, piece.count);
  }

  [[nodiscard]] std::vector<Arguments> calls() const override {
    const auto call = [&](std::int64_t first, std::int64_t count) {
      return Arguments{{"out", out_.inner()},
                       {"seed", static_cast<std::int64_t>(draw_.seed)},
                       {"first", first},
                       {"count", count}};
    };
    const auto first = static_cast<std::int64_t>(draw_.first);
    std::vector all{call(first, static_cast<std::int64_t>(draw_.count))};
    if (earlier_ > 0) all.insert(all.begin(), call(first - earlier_, earlier_));
    return all;
  }

  void reset() override { out_.poison(); }

  void collect() override {
    overrun_ = out_.overrun();
    for (auto& piece : pieces_) {
      piece.got.resize(piece.wanted.size());
      out_.read(piece.at * draw_.distribution.bytes, piece.got);
    }
  }

  [[nodiscard]] std::optional<std::string> fault() override {
    if (overrun_) return "wrote " + *overrun_ + " the output";
    for (const auto& piece : pieces_) {
      if (auto fault = compare_values(draw_.distribution, piece.at, piece.got, piece.wanted))
        return fault;
    }
    return std::nullopt;
  }

 private:
  struct Piece {
    std::uint64_t at = 0;
    std::uint64_t count = 0;
    std::vector<std::byte> wanted;
    std::vector<std::byte> got;
  };

  Draw draw_;
  std::int64_t earlier_;
  GuardedBuffer out_;
  std::vector<Piece> pieces_;
  std::optional<std::string> overrun_;
};

Words engine_table(const Draw& draw) {
  if (draw.engine.family == Family::recurrences) return jump_table(draw.engine);
  if (draw.engine.family == Family::sobol) return sobol_table(draw.dimensions);
  return draw.engine.name == "mtgp32" ? mtgp_sets().table : Words(1);
}

class Rng final : public NativeKernel {
 public:
  Rng()
      : NativeKernel({.name = "rng",
                      .summary = "The native random numbers, for each --engine and --distribution",
                      .precisions = {Precision::unstated},
                      .default_arguments =
                          parse_assignments("n=16777216 engine=philox4x32_10 ordering=default "
                                            "distribution=uniform-float")}) {}

  [[nodiscard]] Shape arguments(const Shape& sizes) const override {
    auto all = Kernel::arguments(sizes);
    const Draw draw(all);
    if (!draw.engine.has_dynamic_ordering()) all["ordering"] = "default";
    if (draw.distribution.kind == Kind::poisson) {
      all["lambda"] = value_or(sizes, "lambda", usual_lambda);
      if (const double lambda = Draw(all).lambda; lambda <= 0 || lambda > largest_lambda)
        throw InputError(fmt::format("lambda must be above 0, and at most {}", largest_lambda));
    }
    if (draw.engine.family != Family::sobol) return all;
    const auto dimensions = value_or<std::int64_t>(sizes, "dimensions", 1);
    if (dimensions > std::min(most_dimensions, integer(all, "n"))) {
      throw InputError(fmt::format(
          "Sobol's points have at most {} dimensions, and no more than there are values",
          most_dimensions));
    }
    all["dimensions"] = dimensions;
    return all;
  }

  [[nodiscard]] NamedValues constants(const Problem& problem) const override {
    const auto& engine = Draw(problem.arguments).engine;
    return overlay(problem.arguments,
                   {{"family", family_name(engine)},
                    {"usual_stream_bits", std::int64_t{engine.usual_stream_bits}}});
  }

  [[nodiscard]] std::string obstacle(const Problem& problem, const Device& device) const override {
    const Draw draw(problem.arguments);
    if (draw.engine.name == "mtgp32" && mtgp_sets().count == 0)
      return "mtgp32 reads its parameters from rocRAND's or cuRAND's headers; install "
             "librocrand-dev";
    const auto missing = device.missing_extension(Precision::f64);
    return draw.distribution.bytes == 8 && !missing.empty() ? device.name + " lacks " + missing
                                                            : "";
  }

  [[nodiscard]] Footprint footprint(const Problem& problem) const override {
    const double bytes = work(problem).bytes;
    return {.largest_bytes = bytes, .total_bytes = bytes};
  }

  [[nodiscard]] Work work(const Problem& problem) const override {
    const Draw draw(problem.arguments);
    const auto items = static_cast<double>(draw.count);
    return {.bytes = items * static_cast<double>(draw.distribution.bytes), .items = items};
  }

  [[nodiscard]] Variant variant(const Problem& problem) const override {
    const Draw draw(problem.arguments);
    const auto& [engine, distribution] = std::tie(draw.engine, draw.distribution);
    Variant made{.recipe = "rng/" + family_name(engine), .table = engine_table(draw)};
    const auto define = [&](const std::string& name, auto value) {
      made.definitions[name] = static_cast<std::int64_t>(value);
    };
    define("KIND", distribution.kind);
    define("VALUE_BYTES", distribution.bytes);
    define("REAL_BYTES", std::max(distribution.bytes, sizeof(float)));
    const auto poisson =
        distribution.kind == Kind::poisson ? poisson_table(draw.lambda) : PoissonTable();
    define("POISSON_AT", made.table.size());
    define("POISSON_ENTRIES", poisson.bounds.size());
    define("POISSON_LEAST", poisson.least);
    made.table.insert(made.table.end(), poisson.bounds.begin(), poisson.bounds.end());

    for (auto [name, family, stream_bits, spacing] : engines()) {
      const bool is_this = name == engine.name;
      std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::toupper(c); });
      if (family == engine.family && family != Family::sobol) define("IS_" + name, is_this);
    }
    if (engine.family == Family::counters) define("UNIT", engine.name == "threefry4x64_20" ? 2 : 1);
    if (engine.family == Family::recurrences) define("SPACING", engine.spacing);
    if (engine.name == "mtgp32") define("SETS", mtgp_sets().count);
    if (engine.family == Family::sobol) {
      define("POINT_BITS", engine.point_bits());
      define("IS_SCRAMBLED", engine.is_scrambled());
      define("DIMENSIONS", draw.dimensions);
    }
    return made;
  }

  // These cover counts that end inside a chunk, an offset past 32 bits, and a continued sequence.
  [[nodiscard]] std::vector<std::string> awkward_shapes(const Problem& problem) const override {
    const Draw draw(problem.arguments);
    const auto far = draw.engine.family == Family::twisters ? 5'000'011 : 34'359'738'001;
    return {fmt::format("n={} offset=3", draw.dimensions),
            fmt::format("n=70001 seed=81985529216486895 offset={}", far),
            "n=70001 seed=1 offset=60016 earlier=60011"};
  }

  [[nodiscard]] std::unique_ptr<Task> make_task(const Shape& shape, Precision /*precision*/,
                                                const Backend& backend) const override {
    return std::make_unique<RngTask>(shape, backend);
  }
};

const NativeKernel& rng() {
  static const Rng kernel;
  return kernel;
}

const RegisteredNative registered_rng(70, rng);

}  // namespace
}  // namespace tuner::kernels::native
