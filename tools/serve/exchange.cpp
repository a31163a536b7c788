#include "tools/serve/exchange.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <algorithm>

#include "tuner/core/error.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/text.hpp"

namespace tuner::service {

// Values become a command's arguments, which a NUL would cut short.
void Query::add(const std::string& name, const std::string& value) {
  if (value.find('\0') != std::string::npos) throw InputError(name + " holds a NUL");
  values_.emplace(name, value);
}

std::vector<std::string> Query::take_all(const std::string& name) {
  if (std::ranges::find(known_, name) == known_.end()) known_.push_back(name);
  std::vector<std::string> found;
  const auto [first, last] = values_.equal_range(name);
  std::transform(first, last, std::back_inserter(found),
                 [](const auto& each) { return each.second; });
  values_.erase(first, last);
  return found;
}

std::optional<std::string> Query::take(const std::string& name) {
  const auto found = take_all(name);
  if (found.size() > 1) throw InputError(name + " is given twice");
  return found.empty() ? std::nullopt : std::optional(found.front());
}

void Query::finish() const {
  if (values_.empty()) return;
  throw InputError(fmt::format("'{}' is not known here; this takes {}", values_.begin()->first,
                               known_.empty() ? "no parameters" : join(known_)));
}

std::string for_log(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  return printable(std::move(text));
}

Reply json_reply(const Json& value, int status) {
  return {.status = status, .body = dump(value) + "\n"};
}

Reply error_reply(int status, const std::string& message) {
  auto reply = json_reply({{"error", message}}, status);
  reply.complaint = message;
  reply.is_last = status == 401 || status == 403;
  if (status == 401) reply.headers["WWW-Authenticate"] = "Bearer";
  if (status == 429 || status == 503) reply.headers["Retry-After"] = "2";
  return reply;
}

}  // namespace tuner::service
