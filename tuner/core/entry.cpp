#include "tuner/core/entry.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/core/error.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/text.hpp"

namespace tuner {
namespace {

// Other keys are ignored, but a misspelt one would change the problem unseen. Short keys, and those
// that end in an axis, are near each other by right.
bool is_slip(const std::string& typed, const std::string& key) {
  constexpr std::size_t shortest = 7;
  return key.size() >= shortest && std::isupper(static_cast<unsigned char>(key.back())) == 0 &&
         edit_distance(lower_case(typed), lower_case(key)) == 1;
}

}  // namespace

bool is_identifier(const std::string& name) {
  const auto is_allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !name.empty() && std::ranges::all_of(name, is_allowed) && std::isdigit(name[0]) == 0;
}

Entry::Entry(const std::string& text, const std::string& file, bool is_generated)
    : json_(std::make_shared<Json>(parse_json(text, file))),
      file_(file),
      is_generated_(is_generated) {}

Entry Entry::child(const Json& json, const std::string& step) const {
  auto made = *this;
  made.json_ = {json_, &json};
  made.path_ += step;
  return made;
}

std::string Entry::place() const {
  return path_.empty() ? file_ : file_ + ": " + path_.substr(path_.starts_with('.') ? 1 : 0);
}

void Entry::fail(const std::string& cause) const { throw InputError(place() + ": " + cause); }

std::optional<Entry> Entry::find(const std::string& key) const {
  if (!json_->is_object())
    fail(fmt::format("expected an object with the key {}, not {}", key, json_->type_name()));
  for (const auto& item : json_->items()) {
    if (lower_case(item.key()) == lower_case(key) && !item.value().is_null())
      return child(item.value(), "." + item.key());
  }
  for (const auto& item : json_->items()) {
    if (is_slip(item.key(), key))
      fail(fmt::format("{} is no key; did you mean {}?", item.key(), key));
  }
  return std::nullopt;
}

Entry Entry::at(const std::string& key) const {
  auto found = find(key);
  if (!found) fail(key + " is missing");
  return std::move(*found);
}

bool Entry::is_list() const { return json_->is_array(); }

bool Entry::holds_number() const { return json_->is_number(); }

std::vector<Entry> Entry::items() const {
  if (!is_list()) return {*this};
  std::vector<Entry> all;
  for (const auto& item : *json_) all.push_back(child(item, fmt::format("[{}]", all.size())));
  return all;
}

std::vector<Entry> Entry::items_at(const std::string& key) const {
  const auto found = find(key);
  return found ? found->items() : std::vector<Entry>();
}

Value Entry::value() const {
  if (json_->is_structured() || json_->is_null())
    fail(fmt::format("expected a number or a string, not {}", json_->type_name()));
  return json_->get<Value>();
}

std::string Entry::text() const { return json_->is_number() ? json_->dump() : to_text(value()); }

std::map<std::string, std::string> Entry::texts() const {
  if (!json_->is_object()) fail(fmt::format("expected an object, not {}", json_->type_name()));
  std::map<std::string, std::string> all;
  for (const auto& item : json_->items())
    all[item.key()] = child(item.value(), "." + item.key()).text();
  return all;
}

std::string Entry::json_text() const { return dump(*json_); }

bool Entry::flag() const {
  const auto word = lower_case(trimmed(text()));
  if (word != "true" && word != "1" && word != "false" && word != "0") fail("give true or false");
  return word == "true" || word == "1";
}

std::string Entry::identifier() const {
  auto name = trimmed(text());
  if (!is_identifier(name)) fail(fmt::format("{} is no name that C allows", dump(*json_)));
  return name;
}

std::string Entry::keyword(const std::vector<std::string>& choices) const {
  const auto found = std::ranges::find(choices, lower_case(trimmed(text())), lower_case);
  if (found == choices.end()) fail(fmt::format("'{}' is none of {}", text(), join(choices)));
  return *found;
}

Expression Entry::expression(Scope scope) const {
  scope.origin = place();
  scope.refuses_overflow = true;
  scope.is_generated = is_generated_;
  return {text(), scope};
}

std::vector<Value> Entry::values(Scope scope) const {
  if (is_list()) {
    std::vector<Value> all;
    for (const auto& item : items()) all.push_back(item.value());
    return all;
  }
  if (!json_->is_string()) return {value()};
  scope.origin = place();
  scope.refuses_overflow = true;
  return list_values(text(), scope);
}

Value Entry::number(const Scope& scope) const {
  const auto all = values(scope);
  if (all.size() != 1 || std::holds_alternative<std::string>(all.front()))
    fail("expected one number");
  return all.front();
}

double Entry::positive(const Scope& scope) const {
  const double real = as_real(as_operand(number(scope)));
  if (!(real > 0)) fail(fmt::format("it must be above 0, not {}", real));
  return real;
}

}  // namespace tuner
