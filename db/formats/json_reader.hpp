// Parses JSON into nlohmann/json's values with RapidJSON's parser, which is faster than
// nlohmann/json's own and accepts the NaN and Infinity that Python writes. Those become null.
// Comments are allowed. Every function throws InputError.
#pragma once

#include <functional>
#include <iosfwd>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "tuner/core/error.hpp"
#include "tuner/core/trial.hpp"

namespace tuner::db {

class SyntaxError : public InputError {
 public:
  SyntaxError(const std::string& text, bool at_end, std::string key)
      : InputError(text), is_at_end(at_end), last_key(std::move(key)) {}

  bool is_at_end;        // the file is cut off
  std::string last_key;  // of the last top-level value that was kept
};

// An element or member of a list, which is a top-level array or object.
struct ListItem {
  const nlohmann::json& head;  // the top-level members before the list
  const std::string& list;
  const std::string& key;  // empty in an array
  const nlohmann::json& value;
};

using ItemTaker = std::function<bool(const ListItem&)>;

// Calls `take` with each item as soon as it is parsed. Those for which it returns true are left out
// of `root`, so a list may have any length. After a SyntaxError `root` has what was read before it.
void read_json(std::istream& in, nlohmann::json& root, const ItemTaker& take);

nlohmann::json read_json(const std::string& text);
NamedValues read_values(const std::string& text);
std::vector<Sample> read_samples(const std::string& text);

}  // namespace tuner::db
