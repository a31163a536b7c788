// A JSON value with its key. Asking for a type that it does not have throws an InputError that
// names the key, which nlohmann/json's own errors do not. Include it from source files only.
#pragma once

#include <fmt/core.h>

#include <cmath>
#include <ranges>

#include "tuner/core/error.hpp"
#include "tuner/core/json.hpp"

namespace tuner::db {

class JsonView {
 public:
  explicit JsonView(const Json& json, std::string_view key = {}) : json_(&json), key_(key) {}

  [[nodiscard]] const Json& json() const { return *json_; }
  [[nodiscard]] std::string_view key() const { return key_; }

  [[nodiscard]] Value value() const { return json_->get<Value>(); }
  [[nodiscard]] std::string_view text() const { return as<Json::string_t>("a string"); }
  [[nodiscard]] double real() const {
    return json_->is_number() ? json_->get<double>() : as<double>("a number");
  }
  [[nodiscard]] std::int64_t integer() const {
    constexpr double largest_exact = 0x1p53;
    const bool is_whole = json_->is_number_float() && std::trunc(real()) == real() &&
                          std::abs(real()) <= largest_exact;
    return is_whole ? json_->get<std::int64_t>() : as<std::int64_t>("a whole number");
  }

  [[nodiscard]] auto members() const {
    return std::views::transform(as<Json::object_t>("an object"), [](const auto& member) {
      return JsonView(member.second, member.first);
    });
  }
  [[nodiscard]] auto elements() const {
    return std::views::transform(as<Json::array_t>("an array"),
                                 [](const Json& element) { return JsonView(element); });
  }

  [[nodiscard]] std::optional<JsonView> find(std::string_view key) const {
    const auto& object = as<Json::object_t>("an object");
    const auto found = object.find(key);
    if (found == object.end()) return std::nullopt;
    return JsonView(found->second, found->first);
  }
  [[nodiscard]] JsonView at(std::string_view key) const {
    if (const auto member = find(key)) return *member;
    throw InputError(fmt::format("it lacks {}", key));
  }
  [[nodiscard]] JsonView at(std::size_t index) const {
    if (index < as<Json::array_t>("an array").size()) return JsonView((*json_)[index]);
    throw InputError(fmt::format("{} is too short", key_.empty() ? "an array" : key_));
  }

 private:
  template <typename Held>
  [[nodiscard]] const Held& as(const char* wanted) const {
    if (const auto* held = json_->get_ptr<const Held*>()) return *held;
    const std::string article = json_->is_structured() ? "an " : "a ";
    const bool is_shown = json_->is_number() || json_->is_null();
    throw InputError(fmt::format("{} must be {}, not {}", key_.empty() ? "it" : key_, wanted,
                                 is_shown ? dump(*json_) : article + json_->type_name()));
  }

  const Json* json_;
  std::string_view key_;
};

}  // namespace tuner::db
