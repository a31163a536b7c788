#include "tools/serve/client.hpp"

#include <fmt/core.h>

#include <fstream>
#include <regex>
#include <sstream>
#include <thread>

#include "tools/serve/access.hpp"
#include "tools/serve/limits.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::service {
namespace {

constexpr int most_attempts = 30;

std::string with_query(std::string target, const Parameters& parameters) {
  for (char separator = '?'; const auto& [name, value] : parameters) {
    target += std::exchange(separator, '&') + name + '=';
    for (const char letter : value) {
      const auto c = static_cast<unsigned char>(letter);
      target += fmt::format(fmt::runtime(std::isalnum(c) != 0 ? "{:c}" : "%{:02X}"), c);
    }
  }
  return target;
}

[[noreturn]] void throw_refusal(const std::string& url, const Head& head, const std::string& body) {
  const auto answer = Json::parse(body, nullptr, /*allow_exceptions=*/false);
  auto cause = answer.contains("error") && answer["error"].is_string()
                   ? answer["error"].get<std::string>()
                   : "is it a 'tuner serve'?";
  if (head.status == 401)
    cause = "the token is missing or wrong; give --token-file FILE, or set TUNER_TOKEN";
  if (const auto location = head.header("Location")) cause = "it has moved to " + *location;
  const auto message = fmt::format("{} answers {}: {}", url, head.status, cause);
  if (head.status == 400) throw InputError(message);
  throw JobError(message);
}

}  // namespace

Client::Client(const std::string& url, const app::Text& token, const app::Text& authority) {
  static const std::regex form(
      R"((?:(https?)://)?(\[[\da-f:.]+\]|[\w.-]+)(:\d{1,5})?(/[^?#\s]*?)??(?:/api/v1)?/*)",
      std::regex::icase);
  std::smatch parts;
  if (!std::regex_match(url, parts, form))
    throw InputError(
        "the URL must look like http://HOST:PORT or https://HOST/PATH, with no password or token "
        "in it");
  const auto scheme = parts[1].matched ? lower_case(parts[1].str()) : "http";
  const auto site = parts[2].str() + parts[3].str();
  url_ = scheme + "://" + site + parts[4].str();
  root_ = parts[4].str() + api_root;
  host_ = parts[2].str();
  if (host_.starts_with('[')) host_ = host_.substr(1, host_.size() - 2);
  port_ = scheme == "http" ? "80" : "443";
  if (parts[3].matched) port_ = parts[3].str().substr(1);

  headers_ = {{"Host", site}, {"User-Agent", "tuner"}, {"Connection", "close"}};
  if (token) headers_["Authorization"] = "Bearer " + *token;
  if (token && scheme == "http" && !is_loopback(host_))
    log::warning("without https://, the token crosses the network unencrypted.");
  if (authority) read_file(*authority);
  if (scheme == "https") tls_ = load_authorities(authority);
}

Json Client::get(const std::string& route, const Parameters& parameters) {
  return request_json(with_query(route, parameters), {});
}

void Client::download(const std::string& route, const Parameters& parameters, const Path& file) {
  std::ofstream out(file, std::ios::binary);
  request(with_query(route, parameters), {}, out);
  if (!out.flush()) throw JobError("cannot write " + file.string() + "; is the disk full?");
}

Json Client::upload(const std::string& route, const Path& file) {
  const auto size = std::filesystem::file_size(file);
  if (size > limits::upload_bytes) {
    throw JobError(fmt::format(
        "one run takes {}, which is more than a server accepts; import it on the server's machine",
        format_bytes(static_cast<double>(size))));
  }
  return request_json(route, file);
}

Json Client::request_json(const std::string& target, const Path& upload) {
  std::ostringstream body;
  request(target, upload, body);
  auto answer = Json::parse(body.view(), nullptr, /*allow_exceptions=*/false);
  if (!answer.is_object()) throw JobError(url_ + " does not answer as 'tuner serve' does");
  return answer;
}

void Client::request(const std::string& target, const Path& upload, std::ostream& out) try {
  Head head{.method = "GET", .target = root_ + target, .headers = headers_};
  if (!upload.empty()) {
    head.method = "POST";
    head.headers["Content-Type"] = "application/json";
    head.headers["Content-Length"] = std::to_string(std::filesystem::file_size(upload));
  }
  for (int attempt = 1;; ++attempt) {
    if (attempt > 1) std::this_thread::sleep_for(std::chrono::seconds(2));
    Connection connection(host_, port_, tls_);
    connection.send(head);
    if (!upload.empty()) connection.send_file(upload);
    Head response;
    while (response.status < 200) response = connection.read_response(limits::command_s);
    if (response.status == 200) return connection.read_body([&](auto piece) { out << piece; });
    std::string body;
    connection.read_body([&](auto piece) { body += piece; });
    if (response.status != 503 || attempt == most_attempts) throw_refusal(url_, response, body);
    if (attempt == 1) log::info("Note: {} is busy; trying again for a while.", url_);
  }
} catch (const ConnectionLost&) {
  const auto* hint = tls_ ? "" : ". If the server has --cert, write https://";
  throw JobError(url_ + ": the connection was lost; nothing is half stored, and the same command " +
                 "goes on from here" + hint);
} catch (const Refusal&) {
  throw JobError(url_ + " does not answer as 'tuner serve' does");
}

}  // namespace tuner::service
