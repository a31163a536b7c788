#include "tools/serve/access.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>

#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner::service {
namespace {

// Of "name:port" or "[address]:port".
std::string without_port(const std::string& host) {
  if (host.starts_with('[')) return host.substr(1, host.find(']') - 1);
  return host.substr(0, host.find(':'));
}

// Digests are of one length, so the time tells nothing of the token's either.
bool is_same_secret(const std::string& one, const std::string& other) {
  const auto digest = [](const std::string& text) {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> bytes{};
    SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), bytes.data());
    return bytes;
  };
  return CRYPTO_memcmp(digest(one).data(), digest(other).data(), SHA256_DIGEST_LENGTH) == 0;
}

}  // namespace

app::Text take_token(const app::Text& file) {
  const char* variable = std::getenv("TUNER_TOKEN");
  std::string token = variable != nullptr ? variable : "";
  unsetenv("TUNER_TOKEN");
  if (!file && token.empty()) return std::nullopt;
  if (file) token = read_file(*file);
  token = trimmed(token.substr(token.starts_with("\xEF\xBB\xBF") ? 3 : 0));
  if (token.empty() || std::ranges::any_of(token, [](char c) { return c < ' ' || c > '~'; })) {
    throw InputError(fmt::format(
        "{} must hold the token alone, as one line of ASCII; 'openssl rand -hex 32' makes one",
        file.value_or("TUNER_TOKEN")));
  }
  return token;
}

bool is_loopback(const std::string& host) {
  in_addr four{};
  in6_addr six{};
  if (inet_pton(AF_INET, host.c_str(), &four) == 1)
    return ntohl(four.s_addr) >> 24U == IN_LOOPBACKNET;
  if (inet_pton(AF_INET6, host.c_str(), &six) == 1) return IN6_IS_ADDR_LOOPBACK(&six);
  return lower_case(host) == "localhost";
}

void Access::check_source(const Request& request) const {
  const auto is_listed = [&](const std::string& host) {
    return std::ranges::find(host_names, without_port(host)) != host_names.end();
  };
  // On other addresses its names are not known, and there the token keeps pages out.
  const auto host = lower_case(request.header("Host").value_or(""));
  if ((is_local || !host_names.empty()) && !is_loopback(without_port(host)) && !is_listed(host))
    throw Refusal(403,
                  fmt::format("this server is not '{}'; --allow-host gives it that name", host));

  const auto origin = request.header("Origin");
  if (origin) {
    const auto scheme = origin->find("://");
    const auto site = scheme == std::string::npos ? "null" : lower_case(origin->substr(scheme + 3));
    if (site != host && !is_listed(site))
      throw Refusal(403, "another site's page may not use this server");
  }
  const auto relation =
      request.header("Sec-Fetch-Site").value_or("none");  // for requests without Origin
  if (request.path != "/" && relation != "none" && relation != "same-origin")
    throw Refusal(403, "another site's page may not use this server");
}

void Access::check_token(const Request& request) const {
  if (!token) return;
  const std::string scheme = "bearer ";
  const auto given = request.header("Authorization").value_or("");
  if (!lower_case(given).starts_with(scheme))
    throw Refusal(401, "this server needs its token, as 'Authorization: Bearer TOKEN'");
  if (!is_same_secret(trimmed(given.substr(scheme.size())), *token))
    throw Refusal(401, "the token is wrong");
}

}  // namespace tuner::service
