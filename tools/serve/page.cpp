#include "tools/serve/page.hpp"

#include "tuner/core/json.hpp"

namespace tuner::service {
namespace {

// No text in it can end its element.
std::string embeddable(const Json& value) {
  std::string text;
  for (const char c : dump(value)) c == '<' ? text += "\\u003c" : text += c;
  return text;
}

}  // namespace

// The template names each part as {{NAME}}.
std::string page(const Json& answers) {
  std::string html;
  auto rest = asset("index.html");
  for (auto open = rest.find("{{"); open != std::string_view::npos; open = rest.find("{{")) {
    const auto close = rest.find("}}", open);
    const auto name = rest.substr(open + 2, close - open - 2);
    html += rest.substr(0, open);
    html += name == "answers" ? embeddable(answers) : std::string(asset(name));
    rest.remove_prefix(close + 2);
  }
  return html += rest;
}

}  // namespace tuner::service
