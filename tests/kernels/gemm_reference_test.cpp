// The check must pass every right product and catch every wrong one, in every precision.
#include "kernels/clblast/routines/gemm_reference.hpp"

#include "kernels/numbers.hpp"
#include "tests/support/catch.hpp"
#include "tuner/backend/guarded_buffer.hpp"
#include "tuner/backend/opencl/backend.hpp"

using namespace tuner;
using namespace tuner::kernels;
using namespace tuner::kernels::clblast;

namespace {

using Complex = std::complex<double>;

// Gemm as a device would compute it, rounding every partial sum.
struct Imitation {
  Imitation(const std::string& shape, Precision precision)
      : call(gemm_call(parse_assignments(shape), {})),
        precision(precision),
        inputs(make_gemm_inputs(call, precision)),
        reference(call, precision, inputs.a, inputs.b, inputs.c),
        c(inputs.c) {}

  [[nodiscard]] std::size_t place(bool transposed, std::size_t rows, std::size_t columns,
                                  std::size_t row, std::size_t column) const {
    const auto index = call.row_major != transposed ? row * (columns + call.pad) + column
                                                    : column * (rows + call.pad) + row;
    return (call.offset + index) * element_bytes(precision);
  }

  [[nodiscard]] Complex read(const std::byte* stored, bool conjugate = false) const {
    std::array<double, 2> parts{};
    decode(precision, stored, std::span(parts).first(is_complex(precision) ? 2 : 1));
    return {parts[0], conjugate ? -parts[1] : parts[1]};
  }

  void write(Complex value, std::byte* stored) const {
    const std::array parts{value.real(), value.imag()};
    encode(precision, std::span(parts).first(is_complex(precision) ? 2 : 1), stored);
  }

  std::byte* element(std::size_t row, std::size_t column) {
    return &c[place(false, call.m, call.n, row, column)];
  }

  void compute(std::size_t row, std::size_t column, std::size_t terms) {
    auto* out = element(row, column);
    const auto before =
        call.beta *
        (call.beta == 0 ? 0 : read(&inputs.c[place(false, call.m, call.n, row, column)]));
    write(0, out);
    for (std::size_t i = 0; i < terms; ++i) {
      const auto a =
          read(&inputs.a[place(call.trans_a != 'N', call.m, call.k, row, i)], call.trans_a == 'C');
      const auto b = read(&inputs.b[place(call.trans_b != 'N', call.k, call.n, i, column)],
                          call.trans_b == 'C');
      write(read(out) + a * b, out);
    }
    write((is_complex(precision) ? gemm_alpha : gemm_alpha.real()) * read(out) + before, out);
  }

  void compute_all() {
    for (std::size_t i = 0; i < call.m * call.n; ++i) compute(i / call.n, i % call.n, call.k);
  }

  [[nodiscard]] std::string verdict() const { return reference.judge(c).value_or("right"); }

  GemmCall call;
  Precision precision;
  GemmInputs inputs;
  GemmReference reference;
  std::vector<std::byte> c;
};

}  // namespace

TEST_CASE("Small products are checked element by element") {
  const auto shape =
      GENERATE("m=5 n=7 k=300", "m=5 n=7 k=1 layout=row trans_a=C offset=3 pad=2 beta=-0.5",
               "m=5 n=7 k=20 layout=col trans_b=C pad=1");
  for (const auto precision : all_precisions) {
    INFO(shape << ", precision " << number(precision));
    Imitation gemm(shape, precision);
    CHECK(gemm.verdict() != "right");  // poisoned, or not yet added to
    gemm.compute_all();
    CHECK(gemm.verdict() == "right");
    gemm.write(gemm.read(gemm.element(4, 6)) + 0.25, gemm.element(4, 6));
    CHECK_THAT(gemm.verdict(), has("C[4, 6] is"));
  }
}

TEST_CASE("A write between the lines of C is a wrong result") {
  Imitation gemm("m=5 n=7 k=3 layout=col pad=2", Precision::f32);
  gemm.compute_all();
  gemm.write(0, gemm.element(5, 0));
  CHECK_THAT(gemm.verdict(), has("between the lines"));
}

TEST_CASE("The cheap check of a large product covers every element") {
  const auto precision = GENERATE(Precision::f16, Precision::f32, Precision::c64);
  Imitation gemm(precision == Precision::f32 ? "m=48 n=44 k=1024 layout=row" : "m=48 n=44 k=1024",
                 precision);
  gemm.compute_all();
  REQUIRE(gemm.verdict() == "right");
  const auto right = gemm.c;

  for (const auto& [row, column] : {std::pair(0U, 0U), {47U, 43U}, {20U, 7U}}) {
    gemm.c = right;
    gemm.compute(row, column, 1024 - 15);  // one element lacks a tile of k
    CHECK_THAT(gemm.verdict(), has("row " + std::to_string(row)));
  }
  gemm.c = right;
  gemm.write(std::nan(""), gemm.element(3, 3));
  CHECK_THAT(gemm.verdict(), has("nan"));
  gemm.c = right;
  std::swap_ranges(gemm.element(9, 1), gemm.element(9, 1) + element_bytes(precision),
                   gemm.element(9, 2));
  CHECK(gemm.verdict() != "right");
}

TEST_CASE("A real kernel that reads or writes past a buffer is found out") {
  const opencl::Backend backend(0);
  const char* source = R"(
      __kernel void outer(__global const float* a, __global const float* b, __global float* c,
                          int read_beyond, int write_beyond) {
        const int i = get_global_id(0), j = get_global_id(1);
        c[j * 4 + i + write_beyond] = 2 * a[i] * b[j] + 0 * a[i + read_beyond];
      })";
  const auto program = backend.compile(source, {});

  const auto run = [&](int read_beyond, int write_beyond) {
    const Imitation gemm("m=4 n=4 k=1", Precision::f32);
    const GuardedBuffer a(backend, gemm.inputs.a, {&nan_byte, 1});
    const GuardedBuffer b(backend, gemm.inputs.b, {&nan_byte, 1});
    const GuardedBuffer c(backend, gemm.inputs.c, {&output_guard_byte, 1});
    const KernelLaunch launch{"outer",
                              {2, {4, 4}},
                              {{"a", a.inner()},
                               {"b", b.inner()},
                               {"c", c.inner()},
                               {"read_beyond", scalar_of(read_beyond)},
                               {"write_beyond", scalar_of(write_beyond)}}};
    backend.launch(program, {&launch, 1}, Events::none);
    auto output = gemm.inputs.c;
    c.read(0, output);
    return c.overrun().value_or(gemm.reference.judge(output).value_or("right"));
  };
  CHECK(run(0, 0) == "right");
  CHECK_THAT(run(1, 0), has("nan"));
  CHECK_THAT(run(-1, 0), has("nan"));
  CHECK(run(0, 1) == "past");
  CHECK(run(0, -1) == "before");
}
