#include "tools/cli/flags/flag_record.hpp"

#include <fmt/core.h>

#include <set>

#include "tuner/core/error.hpp"

namespace tuner::cli {

void FlagRecord::set(const std::string& name, const std::string& value) {
  for (const auto& [known, place] : options_) {
    if (known == name) *place = value;
  }
  for (const auto& [known, place] : toggles_) {
    if (known != name) continue;
    if (value != "true" && value != "false")
      throw InputError(fmt::format("{} is true or false, not '{}'", name, value));
    *place = value == "true";
  }
}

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
