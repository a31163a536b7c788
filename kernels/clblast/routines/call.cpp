#include "kernels/clblast/routines/call.hpp"

#include <cstring>

#include "kernels/clblast/routines/script.hpp"

namespace tuner::kernels::clblast {

// Each is defined in the file of its name.
std::unique_ptr<Call> gemm(const Shape& shape, Precision precision, const Backend& backend);
Routines level1();
Routines level2();
Routines level3();
Routines convolution();

void Call::add_operand(const Backend& backend, std::string name, std::vector<std::byte> content,
                       bool is_output) {
  GuardedBuffer buffer(backend, content, {is_output ? &output_guard_byte : &nan_byte, 1});
  operands.push_back({std::move(name), is_output, std::move(content), std::move(buffer)});
}

void Call::restore_outputs() const {
  for (const auto& operand : operands) {
    if (!operand.is_output) continue;
    operand.buffer.write(0, operand.original);
    operand.buffer.restore_guards();
  }
}

// Inputs pass through one small buffer, as a copy of each would take longer to allocate than to
// read.
void Call::collect() {
  constexpr std::size_t piece_bytes = 4U << 20U;
  static std::vector<std::byte> memory(piece_bytes);
  for (auto& operand : operands) {
    const auto& original = operand.original;
    if (operand.is_output) operand.buffer.read(0, operand.collected);
    operand.has_changed = false;
    for (std::size_t at = 0; !operand.is_output && at < original.size(); at += piece_bytes) {
      const auto piece = std::span(memory).first(std::min(piece_bytes, original.size() - at));
      operand.buffer.read(at, piece);
      operand.has_changed |= std::memcmp(&original[at], piece.data(), piece.size()) != 0;
    }
    operand.overrun = operand.buffer.overrun();
  }
}

std::optional<std::string> Call::fault() const {
  for (const auto& operand : operands) {
    if (operand.is_output && operand.overrun)
      return "wrote " + *operand.overrun + " " + operand.name;
  }
  for (const auto& operand : operands) {
    if (!operand.is_output && (operand.overrun || operand.has_changed))
      return "wrote over the input " + operand.name;
  }
  return judge();
}

std::unique_ptr<Call> make_call(const Shape& shape, Precision precision, const Backend& backend) {
  static const auto routines = [] {
    Routines all;
    for (const auto family : {level1, level2, level3, convolution}) all.merge(family());
    return all;
  }();
  const auto name = std::get<std::string>(shape.at("routine"));
  if (name.starts_with("gemm")) return gemm(shape, precision, backend);
  Script script(shape, precision);
  routines.at(name)(script);
  return std::move(script).finish(backend);
}

}  // namespace tuner::kernels::clblast
