#include "kernels/clblast/routines/script.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "kernels/numbers.hpp"
#include "tuner/core/text.hpp"

namespace tuner::kernels::clblast {
namespace {

// Whole numbers are exact up to 2048 in half precision, and 2^24 in the host's floats. With inputs
// up to these sizes, and this many terms that are not zero, that is over ten deviations away.
constexpr std::size_t largest_input = 8;
constexpr double most_terms = 1 << 27;
constexpr std::size_t largest_half_input = 1;
constexpr double most_half_terms = 4096;

constexpr double rounding = 1e-3;
constexpr double half_rounding = 1e-2;

// Between an output's lines, where a stray write of NaN must show too.
constexpr Number output_gap{-1234, 1234};
const Number not_a_number{NAN, NAN};

struct Expectation {
  Use use = Use::input;
  std::vector<std::byte> bytes;  // empty for what is not judged
};

class ScriptedCall final : public Call {
 public:
  [[nodiscard]] bool is_repeatable() const override {
    return std::ranges::find(expectations, Use::updated, &Expectation::use) == expectations.end();
  }

  [[nodiscard]] Launches launches(Path path) const override { return launches_on(path); }
  [[nodiscard]] int enqueue() const override { return call(handles, queue); }

  [[nodiscard]] std::optional<std::string> judge() const override {
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const auto& [use, expected] = expectations[i];
      const auto& found = operands[i].collected;
      if (expected.empty() || std::memcmp(expected.data(), found.data(), expected.size()) == 0)
        continue;
      if (use == Use::position) return operands[i].name + " is not that of the extreme element";
      if (auto fault = compare(found, expected)) return operands[i].name + *fault;
    }
    return std::nullopt;
  }

  Precision precision = Precision::f32;
  double tolerance = 0;
  std::vector<Expectation> expectations;
  std::vector<cl_mem> handles;
  cl_command_queue queue = nullptr;
  std::function<Launches(Path)> launches_on;
  Enqueue call;

 private:
  // Bytes may differ where numbers do not: zero has two signs.
  [[nodiscard]] std::optional<std::string> compare(std::span<const std::byte> found,
                                                   std::span<const std::byte> expected) const {
    constexpr std::size_t block = 4096;
    const auto width = scalar_bytes(precision);
    std::vector<double> is;
    std::vector<double> ought;
    for (std::size_t first = 0, count = expected.size() / width; first < count; first += block) {
      is.resize(std::min(block, count - first));
      ought.resize(is.size());
      decode(precision, &found[first * width], is);
      decode(precision, &expected[first * width], ought);
      for (std::size_t i = 0; i < is.size(); ++i) {
        if (std::abs(is[i] - ought[i]) <= tolerance * std::max(1.0, std::abs(ought[i]))) continue;
        return fmt::format("[{}] is {:g}, not {:g}", (first + i) / parts(precision), is[i],
                           ought[i]);
      }
    }
    return std::nullopt;
  }
};

}  // namespace

Script::Script(Shape shape, Precision precision)
    : shape_(std::move(shape)), precision_(precision), random_(stable_hash(to_text(shape_))) {}

std::size_t Script::size(const std::string& name) const {
  return static_cast<std::size_t>(integer(shape_, name));
}

std::size_t Script::count(const std::string& name, std::size_t fallback) const {
  return shape_.contains(name) ? size(name) : fallback;
}

std::string Script::word(const char* name, const char* fallback) const {
  return value_or<std::string>(shape_, name, fallback);
}

Number Script::alpha() const { return {2, is_complex(precision_) ? 0.5F : 0}; }

Number Script::beta() const {
  return static_cast<float>(
      value_or<std::int64_t>(shape_, "beta", count("beta_zero", 1) == 0 ? -1 : 0));
}

Matrix Script::op(const Matrix& matrix) const {
  const auto letter = word("trans_a", "N");
  if (letter == "N") return matrix;
  return letter == "T" ? matrix.transposed() : matrix.adjoint();
}

void Script::multiply_from_side(Number alpha, const Matrix& a, const Matrix& b, Number beta,
                                const Matrix& c) const {
  multiply(alpha, is_right() ? b : a, is_right() ? a : b, beta, c);
}

Matrix Script::triangle(std::size_t n, Mirror mirror, Packing packing) const {
  const auto width = packing == Packing::banded ? size("k") : Matrix::all;
  return {.rows = n,
          .columns = n,
          .below = is_upper() ? 0 : width,
          .above = is_upper() ? width : 0,
          .packing = packing,
          .mirror = mirror};
}

void Script::expect_sums_of(std::size_t terms) {
  const double most = precision_ == Precision::f16 ? most_half_terms : most_terms;
  density_ = std::min(1.0, std::sqrt(most / static_cast<double>(terms * parts(precision_))));
}

float Script::draw() {
  if (density_ < 1 && random_.uniform() > density_) return 0;
  const auto largest = precision_ == Precision::f16 ? largest_half_input : largest_input;
  const auto choice =
      static_cast<int>(random_.next() >> 40U & (2 * largest - 1));  // a power of two
  const int magnitude = 1 + choice / 2;
  return static_cast<float>(magnitude * (1 - choice % 2 * 2));
}

Matrix Script::matrix(const std::string& name, Matrix form, Use use) {
  form.row_major = word("layout", "col") == "row";
  form.leading = count("ld" + lower_case(name), form.least_leading() + count("pad", 0));
  form.offset += count("offset_" + lower_case(name), count("offset", 0));
  return add(name, form, use);
}

Matrix Script::vector(const std::string& name, std::size_t n, Use use) {
  return add(name,
             {.rows = n,
              .columns = 1,
              .row_major = true,
              .offset = count("offset_" + name, count("offset", 0)),
              .leading = count("inc_" + name, count("inc", 1))},
             use);
}

Matrix Script::add(const std::string& name, Matrix form, Use use) {
  const auto gap = use == Use::input ? not_a_number : output_gap;
  form.operand = buffers_.size();
  form.data = buffers_.emplace_back(name, use, std::vector(form.elements(), gap)).values.data();
  const bool is_read = use == Use::input || use == Use::updated || use == Use::reread;
  form.for_each([&](std::size_t i, std::size_t j) {
    const bool is_real = !is_complex(precision_) || (form.mirror == Mirror::hermitian && i == j);
    form.at(i, j) = is_read ? Number{draw(), is_real ? 0 : draw()} : not_a_number;
  });
  return form;
}

std::vector<std::byte> Script::bytes(const HostBuffer& buffer) const {
  if (buffer.use == Use::position) {
    const float place = buffer.values.front().real();
    const auto stored = std::bit_cast<std::array<std::byte, sizeof(cl_uint)>>(
        std::isnan(place) ? CL_UINT_MAX : static_cast<cl_uint>(place));
    return {stored.begin(), stored.end()};
  }
  constexpr std::size_t block = 4096;
  const auto& values = buffer.values;
  std::vector<std::byte> stored(values.size() * element_bytes(precision_));
  std::vector<double> scalars;
  for (std::size_t first = 0; first < values.size(); first += block) {
    scalars.clear();
    for (const auto& value :
         std::span(values).subspan(first, std::min(block, values.size() - first))) {
      scalars.push_back(value.real());
      if (is_complex(precision_)) scalars.push_back(value.imag());
    }
    encode(precision_, scalars, &stored[first * element_bytes(precision_)]);
  }
  return stored;
}

void Script::record(std::function<Launches(Path)> launches, Enqueue enqueue) {
  launches_ = std::move(launches);
  enqueue_ = std::move(enqueue);
  for (auto& buffer : buffers_) buffer.initial = bytes(buffer);
}

std::unique_ptr<Call> Script::finish(const Backend& backend) && {
  auto call = std::make_unique<ScriptedCall>();
  call->precision = precision_;
  if (!is_exact_) call->tolerance = precision_ == Precision::f16 ? half_rounding : rounding;
  call->queue = opencl::Backend::from(backend).queue();
  call->launches_on = std::move(launches_);
  call->call = std::move(enqueue_);
  for (auto& buffer : buffers_) {
    const bool is_output = buffer.use != Use::input;
    call->add_operand(backend, buffer.name, std::move(buffer.initial), is_output);
    call->handles.push_back(opencl::memory_of(call->operands.back().buffer.inner()));
    const bool is_judged = is_output && buffer.use != Use::scratch;
    call->expectations.push_back(
        {buffer.use, is_judged ? bytes(buffer) : std::vector<std::byte>()});
  }
  return call;
}

std::function<void()> pose_system(Script& script, const Matrix& a, Number alpha, const Matrix& b) {
  // A power of two, which keeps B exact; the diagonal then outweighs the rest of its row.
  const auto scale = 1.0F / static_cast<float>(std::bit_ceil(largest_input * a.rows));
  a.for_each([&](std::size_t i, std::size_t j) { a.at(i, j) = i == j ? 1 : scale * a.at(i, j); });
  std::vector<Number> solution(b.data, b.data + b.elements());
  script.multiply_from_side(Number(1) / alpha, script.op(a), b, 0, b);
  script.expect_rounding();
  return [solution = std::move(solution), data = b.data] { std::ranges::copy(solution, data); };
}

}  // namespace tuner::kernels::clblast
