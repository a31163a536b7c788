#include "kernels/clblast/routines/call.hpp"

#include "kernels/clblast/routines/script.hpp"

namespace tuner::kernels::clblast {

// Each is defined in the file of its name.
std::unique_ptr<Call> gemm(const Shape& shape, Precision precision, const opencl::Queue& queue);
Routines level1();
Routines level2();
Routines level3();
Routines convolution();

std::optional<std::string> Call::fault() const {
  for (const auto& [name, buffer, is_output] : operands) {
    if (const auto side = buffer.trespass(); side && is_output)
      return "wrote " + *side + " " + name;
  }
  for (const auto& [name, buffer, is_output] : operands) {
    if (!is_output && (buffer.trespass() || !buffer.content_is_unchanged())) {
      return "wrote over the input " + name;
    }
  }
  return judge();
}

std::unique_ptr<Call> make_call(const Shape& shape, Precision precision,
                                const opencl::Queue& queue) {
  static const auto routines = [] {
    Routines all;
    for (const auto family : {level1, level2, level3, convolution}) all.merge(family());
    return all;
  }();
  const auto name = std::get<std::string>(shape.at("routine"));
  if (name.starts_with("gemm")) return gemm(shape, precision, queue);
  Script script(shape, precision);
  routines.at(name)(script);
  return std::move(script).finish(queue);
}

}  // namespace tuner::kernels::clblast
