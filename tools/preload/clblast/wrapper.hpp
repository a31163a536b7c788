// Defines a function that hides one of CLBlast's. Its parameters are listed by their roles, and get
// their types from CLBlast's own declaration, so a list of the wrong length does not compile.
#pragma once

#include <clblast.h>
#include <clblast_c.h>

#include <algorithm>
#include <limits>
#include <tuple>

#include "tools/preload/clblast/intercept.hpp"

namespace tuner::preload {

void* hidden_by(const void* wrapper);  // see library.hpp

template <typename Function, std::size_t index>
struct Parameter;

template <typename Result, typename... Parameters, std::size_t index>
struct Parameter<Result(Parameters...), index> {
  using Type = std::tuple_element_t<index, std::tuple<Parameters...>>;
};

// A role is a field of the call, or one of these.
namespace role {
struct Ignored {};
struct Matrix {
  std::size_t index;
};
struct Vector {
  std::size_t index;
};
struct Alpha {};
struct Bytes {};
struct Beta {};
struct Event {};
struct Queue {};
struct Temporary {};

#define TUNER_AS_ROLE(name) inline constexpr CallArgument name = CallArgument::name;
TUNER_CALL_FIELDS(TUNER_AS_ROLE)
inline constexpr Matrix a{0}, b{1}, c{2};
inline constexpr Alpha alpha;
inline constexpr Beta beta;
inline constexpr Event event;
inline constexpr Queue queue;
inline constexpr Temporary temporary;
inline constexpr Vector x{0}, y{1}, z{2}, result{3};
inline constexpr Bytes bytes;
inline constexpr Ignored offset_result, offset_z, inc_z, betas, offsets_a, offsets_b, offsets_c,
    mode, pad_h, pad_w, stride_h, stride_w, dilation_h, dilation_w;

}  // namespace role

void note(InterceptedCall& /*caught*/, role::Ignored /*role*/, const auto& /*value*/) {}

void note(InterceptedCall& caught, CallArgument field, auto value) {
  caught.call[field] = static_cast<std::int32_t>(std::min<std::size_t>(
      static_cast<std::size_t>(value), std::numeric_limits<std::int32_t>::max()));
}

inline void note(InterceptedCall& caught, role::Matrix matrix, cl_mem buffer) {
  caught.matrices.at(matrix.index) = buffer;
}

inline void note(InterceptedCall& caught, role::Vector vector, cl_mem buffer) {
  caught.vectors.at(vector.index) = buffer;
}

inline void note(InterceptedCall& caught, role::Bytes /*role*/, std::size_t* bytes) {
  caught.bytes = bytes;
}

inline void note(InterceptedCall& caught, role::Bytes /*role*/, std::size_t& bytes) {
  caught.bytes = &bytes;
}

inline void note(InterceptedCall& caught, role::Event /*role*/, cl_event* event) {
  caught.event = event;
}

template <typename Scalar>
void note(InterceptedCall& caught, role::Alpha /*role*/, const Scalar& alpha) {
  if constexpr (std::is_floating_point_v<Scalar>) caught.alpha = alpha;
}

template <typename Scalar>
void note(InterceptedCall& caught, role::Beta /*role*/, const Scalar& beta) {
  if constexpr (std::is_floating_point_v<Scalar>) caught.beta = beta;
  if constexpr (requires { beta.s; }) {
    caught.call[CallArgument::beta_zero] = beta.s[0] == 0 && beta.s[1] == 0;
  } else {
    caught.call[CallArgument::beta_zero] = beta == Scalar{};
  }
}

inline void note(InterceptedCall& caught, role::Queue /*role*/, cl_command_queue* queue) {
  caught.queue = queue;
}

inline void note(InterceptedCall& caught, role::Temporary /*role*/, cl_mem& buffer) {
  caught.temporary = &buffer;
}

template <auto wrapper, typename... Arguments>
auto pass_on(const InterceptedCall& caught, Arguments&... arguments) {
  static void* const hidden = hidden_by(reinterpret_cast<const void*>(wrapper));
  const auto action = [&] { return reinterpret_cast<decltype(wrapper)>(hidden)(arguments...); };
  return static_cast<decltype(action())>(intercept(caught, {hidden, action}));
}

template <auto wrapper, auto... roles>
auto wrap(Kind kind, const RoutineName& routine, int precision, auto&... arguments) {
  InterceptedCall caught{.kind = kind};
  caught.call.routine = routine;
  caught.call.precision = precision;
  (note(caught, roles, arguments), ...);
  return pass_on<wrapper>(caught, arguments...);
}

}  // namespace tuner::preload

// NOLINTBEGIN(bugprone-macro-parentheses): these take types and names

// MAKE(context, index, item) for each of up to 40 items, with commas between.
#define TUNER_MAP(MAKE, context, ...) TUNER_RESCAN(TUNER_STEP(MAKE, context, 0, __VA_ARGS__))
#define TUNER_STEP(MAKE, context, index, item, ...) \
  MAKE(context, index, item)                        \
  __VA_OPT__(, TUNER_AGAIN TUNER_PARENTHESES(MAKE, context, index + 1, __VA_ARGS__))
#define TUNER_AGAIN() TUNER_STEP
#define TUNER_PARENTHESES ()
#define TUNER_RESCAN(...) TUNER_RESCAN_13(TUNER_RESCAN_13(TUNER_RESCAN_13(__VA_ARGS__)))
#define TUNER_RESCAN_13(...) TUNER_RESCAN_4(TUNER_RESCAN_4(TUNER_RESCAN_4(__VA_ARGS__)))
#define TUNER_RESCAN_4(...) TUNER_RESCAN_1(TUNER_RESCAN_1(TUNER_RESCAN_1(__VA_ARGS__)))
#define TUNER_RESCAN_1(...) __VA_ARGS__

#define TUNER_BARE(...) __VA_ARGS__
#define TUNER_PARAMETER(function, index, name) \
  tuner::preload::Parameter<decltype(TUNER_BARE function), index>::Type name
#define TUNER_ROLE(unused, index, name) tuner::preload::role::name

// `function` stands in parentheses, as a template's arguments can have a comma.
#define TUNER_DEFINE(function, kind, routine, precision, ...)                                \
  TUNER_BARE function(TUNER_MAP(TUNER_PARAMETER, function, __VA_ARGS__)) {                   \
    constexpr auto name = tuner::preload::routine_name(routine);                             \
    return tuner::preload::wrap<&TUNER_BARE function, TUNER_MAP(TUNER_ROLE, , __VA_ARGS__)>( \
        tuner::preload::Kind::kind, name, precision, __VA_ARGS__);                           \
  }
#define TUNER_C(name, ...) extern "C" CLBlastStatusCode TUNER_DEFINE((CLBlast##name), __VA_ARGS__)
#define TUNER_CPP(function, ...) \
  template <>                    \
  clblast::StatusCode TUNER_DEFINE(function, __VA_ARGS__)

// NOLINTEND(bugprone-macro-parentheses)
