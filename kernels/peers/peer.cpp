#include "kernels/peers/peer.hpp"

#include <algorithm>
#include <chrono>

#include "kernels/clblast/routines/gemm_call.hpp"
#include "kernels/numbers.hpp"

namespace tuner::kernels::peers {
namespace {

int size_in(const Shape& shape, const char* name) {
  return static_cast<int>(value_or<std::int64_t>(shape, name, 0));
}

}  // namespace

BlasCall::BlasCall(const Shape& call_shape, Precision of, const Backend& backend)
    : shape(call_shape),
      routine(to_text(shape.at("routine"))),
      precision(of),
      m(size_in(shape, "m")),
      n(size_in(shape, "n")),
      k(size_in(shape, "k")),
      trans_a(value_or<std::string>(shape, "trans_a", "N") != "N"),
      trans_b(value_or<std::string>(shape, "trans_b", "N") != "N"),
      lda(size_in(shape, "lda")),
      ldb(size_in(shape, "ldb")),
      alpha(2 * scalar_bytes(of)),
      beta(alpha.size()),
      data(clblast::make_call(shape, of, backend)) {
  data->adapt({});
  encode(of, std::array{clblast::gemm_alpha.real(), clblast::gemm_alpha.imag()}, alpha.data());
}

// An output that every run changes is judged after a run of its own.
void BlasPeer::collect() {
  if (!call_.data->is_repeatable()) {
    reset();
    run();
  }
  return_output(call_.data->operands.back().buffer);
  call_.data->collect();
}

void BlasPeer::check() {
  if (const auto fault = call_.data->fault()) throw CandidateFailure(Status::wrong_result, *fault);
}

Sample on_host_clock(const std::function<void()>& call) {
  const auto began = std::chrono::steady_clock::now();
  call();
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - began;
  return {.host_ms = took.count()};
}

}  // namespace tuner::kernels::peers
