#include "kernels/clblast/gemm_routine.hpp"

#include <clblast.h>

#include <array>
#include <bit>

#include "kernels/numbers.hpp"

namespace tuner::kernels::clblast {
namespace {

namespace api = ::clblast;

template <typename Action>
auto with_element(Precision precision, const Action& action) {
  switch (precision) {
    case Precision::f16:
      return action(cl_half{});
    case Precision::f32:
      return action(float{});
    case Precision::f64:
      return action(double{});
    case Precision::c32:
      return action(std::complex<float>{});
    default:
      return action(std::complex<double>{});
  }
}

template <typename Element>
Element scalar(std::complex<double> value, Precision precision) {
  const std::array parts{value.real(), value.imag()};
  std::array<std::byte, sizeof(Element)> stored{};
  encode(precision, std::span(parts).first(is_complex(precision) ? 2 : 1), stored.data());
  return std::bit_cast<Element>(stored);
}

api::Layout layout(const GemmCall& call) {
  return call.row_major ? api::Layout::kRowMajor : api::Layout::kColMajor;
}

api::Transpose transpose(char letter) {
  if (letter == 'N') return api::Transpose::kNo;
  return letter == 'T' ? api::Transpose::kYes : api::Transpose::kConjugate;
}

}  // namespace

int enqueue_gemm(const GemmCall& call, Precision precision, const GemmBuffers& buffers,
                 cl_command_queue queue) {
  const auto a = call.a().storage;
  const auto b = call.b().storage;
  const auto c = call.c().storage;
  return static_cast<int>(with_element(precision, [&]<typename Element>(Element) {
    const auto alpha = scalar<Element>(gemm_alpha, precision);
    const auto beta = scalar<Element>(call.beta, precision);
    if (call.batch == 0) {
      return api::Gemm(layout(call), transpose(call.trans_a), transpose(call.trans_b), call.m,
                       call.n, call.k, alpha, buffers.a, a.offset, a.leading, buffers.b, b.offset,
                       b.leading, beta, buffers.c, c.offset, c.leading, &queue);
    }
    return api::GemmStridedBatched(layout(call), transpose(call.trans_a), transpose(call.trans_b),
                                   call.m, call.n, call.k, alpha, buffers.a, a.offset, a.leading,
                                   a.stride(), buffers.b, b.offset, b.leading, b.stride(), beta,
                                   buffers.c, c.offset, c.leading, c.stride(), call.batch, &queue);
  }));
}

std::size_t gemm_scratch_bytes(const GemmCall& call, Precision precision, cl_command_queue queue) {
  std::size_t bytes = 0;
  with_element(precision, [&]<typename Element>(Element) {
    return api::GemmTempBufferSize<Element>(
        layout(call), transpose(call.trans_a), transpose(call.trans_b), call.m, call.n, call.k,
        call.offset, call.a().storage.leading, call.offset, call.b().storage.leading, call.offset,
        call.c().storage.leading, &queue, bytes);
  });
  return bytes;
}

}  // namespace tuner::kernels::clblast
