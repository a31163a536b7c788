// The JSON form of the value types, for the workers' messages and the database. This header is
// slow to compile: include it from source files only.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "tuner/core/device.hpp"
#include "tuner/core/dispatch_table.hpp"
#include "tuner/core/result.hpp"
#include "tuner/core/trial.hpp"

template <>
struct nlohmann::adl_serializer<tuner::Value> {
  static void to_json(json& out, const tuner::Value& value);
  static void from_json(const json& in, tuner::Value& value);
};

// Defines the pair of functions that a header declares; the library's own macro makes them inline.
// A field that older data lacks keeps its default.
#define TUNER_JSON_FIELDS(Type, ...)                                                        \
  void to_json(Json& nlohmann_json_j, const Type& nlohmann_json_t) {                        \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__))                \
  }                                                                                         \
  void from_json(const Json& nlohmann_json_j, Type& nlohmann_json_t) { /* NOLINT */         \
    const Type nlohmann_json_default_obj{};                                                 \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_FROM_WITH_DEFAULT, __VA_ARGS__)) \
  }

namespace tuner {

using Json = nlohmann::json;

// Bytes that are not UTF-8, as in some drivers' messages, become U+FFFD.
std::string dump(const Json& value, int indent = -1);

// Without the JSON library's code for the error, if it is one of those.
std::string plain_reason(const std::exception& error);

// For text that a user wrote: comments are allowed, and an InputError names `source` and the place.
Json parse_json(std::string_view text, const std::string& source);

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

void to_json(Json& out, const Sample& sample);
void from_json(const Json& in, Sample& sample);
void to_json(Json& out, const Measurement& measurement);
void from_json(const Json& in, Measurement& measurement);
void to_json(Json& out, const Device& device);
void from_json(const Json& in, Device& device);
void to_json(Json& out, const DispatchTable& dispatch);
void from_json(const Json& in,
               DispatchTable& dispatch);  // throws InputError if it does not hold together

}  // namespace tuner
