// A value in a user's JSON file that knows where it stands, so that every complaint can say so.
// Keys and keywords may be in any letter case.
#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "tuner/space/expression.hpp"

namespace tuner {

bool is_identifier(const std::string& name);  // of C

// All functions throw InputError.
class Entry {
 public:
  Entry(const std::string& text, const std::string& file, bool is_generated = false);  // see Scope

  [[nodiscard]] std::string place() const;
  [[noreturn]] void fail(const std::string& cause) const;

  [[nodiscard]] std::optional<Entry> find(const std::string& key) const;  // null counts as absent
  [[nodiscard]] Entry at(const std::string& key) const;

  [[nodiscard]] bool is_list() const;
  [[nodiscard]] bool holds_number() const;         // and not its text
  [[nodiscard]] std::vector<Entry> items() const;  // anything but a list is its own one item
  [[nodiscard]] std::vector<Entry> items_at(const std::string& key) const;

  [[nodiscard]] Value value() const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::map<std::string, std::string> texts() const;  // of an object, by key
  [[nodiscard]] std::string json_text() const;                     // whatever it holds
  [[nodiscard]] bool flag() const;
  [[nodiscard]] std::string identifier() const;
  [[nodiscard]] std::string keyword(
      const std::vector<std::string>& choices) const;  // as spelt there

  // A string is an expression, and so is a number.
  [[nodiscard]] Expression expression(Scope scope) const;
  [[nodiscard]] std::vector<Value> values(Scope scope) const;
  [[nodiscard]] Value number(const Scope& scope = {}) const;
  [[nodiscard]] double positive(const Scope& scope = {}) const;

 private:
  [[nodiscard]] Entry child(const nlohmann::json& json, const std::string& step) const;

  std::shared_ptr<const nlohmann::json> json_;  // keeps the whole document alive
  std::string file_;
  std::string path_;
  bool is_generated_;
};

}  // namespace tuner
