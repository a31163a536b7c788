// From a precision that is known only at run time to the library's templates.
#pragma once

#include <clblast.h>

#include <array>
#include <bit>
#include <complex>
#include <tuple>

#include "kernels/clblast/routines/script.hpp"
#include "kernels/numbers.hpp"

namespace tuner::kernels::clblast {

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

template <typename T>
concept ComplexElement = requires { typename T::value_type; };

// A real type takes the real part.
template <typename Element>
Element scalar(std::complex<double> value, Precision precision) {
  const std::array parts{value.real(), value.imag()};
  std::array<std::byte, sizeof(Element)> stored{};
  encode(precision, std::span(parts).first(ComplexElement<Element> ? 2 : 1), stored.data());
  return std::bit_cast<Element>(stored);
}

inline api::Transpose transpose(char letter) {
  if (letter == 'N') return api::Transpose::kNo;
  return letter == 'T' ? api::Transpose::kYes : api::Transpose::kConjugate;
}

inline api::Transpose transpose(const Script& script) {
  return transpose(script.word("trans_a", "N").at(0));
}

inline api::Layout layout(bool row_major) {
  return row_major ? api::Layout::kRowMajor : api::Layout::kColMajor;
}

inline api::Triangle triangle(const Script& script) {
  return script.is_upper() ? api::Triangle::kUpper : api::Triangle::kLower;
}

// An argument of call(): a buffer and its offset, without a leading dimension or an increment.
struct Start {
  Matrix of;
};

// An argument of call(): a scalar that is real in a complex routine too.
struct Real {
  Number value;
};

template <typename T>
struct Arguments {
  std::span<const cl_mem> buffers;
  Precision precision;

  auto operator()(const Matrix& a) const {
    return std::tuple(buffers[a.operand], a.offset, a.leading);
  }
  auto operator()(const Start& a) const { return std::tuple(buffers[a.of.operand], a.of.offset); }
  auto operator()(const Number& value) const { return std::tuple(scalar<T>(value, precision)); }
  auto operator()(const Real& real) const {
    if constexpr (ComplexElement<T>) {
      return std::tuple(scalar<typename T::value_type>(real.value, precision));
    } else {
      return (*this)(real.value);
    }
  }
  auto operator()(const auto& plain) const { return std::tuple(plain); }
};

// `pick` takes an element, and gives the routine for its type; nullptr where the library has none.
// The routine gets the arguments, spelt out as above, and then a queue and a place for an event.
void call(Script& script, std::function<Launches(Path)> launches, auto pick, auto... arguments) {
  script.record(std::move(launches), [=, precision = script.precision()](
                                         std::span<const cl_mem> buffers, cl_command_queue queue) {
    return static_cast<int>(with_element(precision, [&]<typename T>(T element) {
      if constexpr (std::is_null_pointer_v<decltype(pick(element))>) {
        return api::StatusCode::kNotImplemented;
      } else {
        const Arguments<T> spell{buffers, precision};
        return std::apply(pick(element),
                          std::tuple_cat(spell(arguments)..., std::tuple(&queue, nullptr)));
      }
    }));
  });
}

// For a routine with one program, to which Gemm's path means nothing.
inline std::function<Launches(Path)> launching(const Script& script, KernelNames kernels) {
  return [routine = script.word("routine", ""), kernels = std::move(kernels)](Path) {
    return Launches{{routine}, kernels};
  };
}

}  // namespace tuner::kernels::clblast

// Values for `pick`. A template cannot be an argument, and the library has only some instances.
#define TUNER_ROUTINE(name) []<typename T>(T) { return &api::name<T>; }
#define TUNER_ROUTINE_IF(condition, routine, otherwise) \
  []<typename T>(T) {                                   \
    if constexpr (condition) {                          \
      return routine;                                   \
    } else {                                            \
      return otherwise;                                 \
    }                                                   \
  }
#define TUNER_REAL_OR_COMPLEX(real, complex) \
  TUNER_ROUTINE_IF(ComplexElement<T>, &api::complex, &api::real)
#define TUNER_NOT_IN_HALF(name) \
  TUNER_ROUTINE_IF(sizeof(T) > sizeof(cl_half), &api::name<T>, nullptr)
