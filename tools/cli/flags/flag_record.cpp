#include "tools/cli/flags/flag_record.hpp"

#include <set>

namespace tuner::cli {

std::vector<std::string> FlagRecord::words() const {
  std::vector<std::string> words;
  std::set<const Text*> written;  // a flag can have two names
  for (const auto& [name, value] : options_) {
    if (!*value || !written.insert(value).second) continue;
    // In one word, so that no value can pass for a flag. The parser wants an empty one on its own.
    if (value->value().empty()) {
      words.insert(words.end(), {name, ""});
    } else {
      words.push_back(name + (name.starts_with("--") ? "=" : "") + **value);
    }
  }
  for (const auto& [name, value] : toggles_) {
    if (*value) words.push_back(name);
  }
  return words;
}

}  // namespace tuner::cli
