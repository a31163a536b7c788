#include "tools/serve/client.hpp"

#include <fmt/core.h>
#include <httplib.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "tools/serve/access.hpp"
#include "tools/serve/limits.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::service {
namespace {

constexpr time_t connect_limit_s = 10;
constexpr int most_attempts = 30;

std::string explain(httplib::Error error) {
  switch (error) {
    case httplib::Error::Connection:
    case httplib::Error::ConnectionTimeout:
      return "no connection could be made; is 'tuner serve' running there?";
    case httplib::Error::SSLConnection:
      return "it does not speak TLS; try http://";
    case httplib::Error::SSLLoadingCerts:
      return "--ca-file holds no certificate in PEM";
    case httplib::Error::SSLServerVerification:
      return "its certificate is not trusted, or is for another name; --ca-file names one to trust";
    default:
      return "the connection was lost; nothing is half stored, and the same command goes on from "
             "here";
  }
}

// Returns the body of an answer that succeeded.
std::string insist(const std::string& url, const std::function<httplib::Result()>& attempt) {
  auto result = attempt();
  for (int i = 1; result && result->status == 503 && i < most_attempts; ++i) {
    if (i == 1) log::info("Note: {} is busy; trying again for a while.", url);
    std::this_thread::sleep_for(std::chrono::seconds(2));
    result = attempt();
  }
  if (!result) {
    const bool may_be_tls = result.error() == httplib::Error::Read && url.starts_with("http:");
    throw JobError(fmt::format("{}: {}{}", url, explain(result.error()),
                               may_be_tls ? ". If the server has --cert, write https://" : ""));
  }
  if (result->status == 200) return std::move(result->body);
  const auto answer = Json::parse(result->body, nullptr, /*allow_exceptions=*/false);
  auto cause = answer.contains("error") && answer["error"].is_string()
                   ? answer["error"].get<std::string>()
                   : "is it a 'tuner serve'?";
  if (result->status == 401)
    cause = "the token is missing or wrong; give --token-file FILE, or set TUNER_TOKEN";
  if (result->has_header("Location"))
    cause = "it has moved to " + result->get_header_value("Location");
  const auto message = fmt::format("{} answers {}: {}", url, result->status, cause);
  if (result->status == 400) throw InputError(message);
  throw JobError(message);
}

Json parse_answer(const std::string& url, const std::string& body) {
  auto answer = Json::parse(body, nullptr, /*allow_exceptions=*/false);
  if (!answer.is_object()) throw JobError(url + " does not answer as 'tuner serve' does");
  return answer;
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
  const auto site = scheme + "://" + parts[2].str() + parts[3].str();
  url_ = site + parts[4].str();
  root_ = parts[4].str() + api_root;

  std::signal(SIGPIPE, SIG_IGN);
  auto host = parts[2].str();
  if (host.starts_with('[')) host = host.substr(1, host.size() - 2);
  if (token && scheme == "http" && !is_loopback(host))
    log::warning("without https://, the token crosses the network unencrypted.");
  const int usual_port = scheme == "http" ? 80 : 443;
  const int port = parts[3].matched ? std::stoi(parts[3].str().substr(1)) : usual_port;
  http_ = scheme == "http" ? std::make_unique<httplib::ClientImpl>(host, port)
                           : std::make_unique<httplib::SSLClient>(host, port);
  http_->set_connection_timeout(connect_limit_s);
  http_->set_read_timeout(static_cast<time_t>(limits::command_s));
  http_->set_write_timeout(static_cast<time_t>(limits::command_s));
  http_->set_url_encode(false);
  if (token) http_->set_bearer_token_auth(*token);
  if (authority) {
    read_file(*authority);
    http_->set_ca_cert_path(*authority);
  }
}

Client::~Client() = default;

Json Client::get(const std::string& route, const Parameters& parameters) {
  return parse_answer(url_, insist(url_, [&] {
                        return http_->Get(root_ + route, parameters, httplib::Headers());
                      }));
}

void Client::download(const std::string& route, const Parameters& parameters,
                      const std::filesystem::path& file) {
  insist(url_, [&] {
    std::ofstream out(file, std::ios::binary);
    int status = 0;
    std::string complaint;
    const auto note_status = [&](const httplib::Response& response) {
      return (status = response.status) != 0;
    };
    const auto take = [&](const char* bytes, size_t size) {
      if (status != 200) complaint.append(bytes, size);
      return out.write(bytes, static_cast<std::streamsize>(size)).good();
    };
    auto result = http_->Get(root_ + route, parameters, httplib::Headers(), note_status, take);
    if (!out.flush())
      throw JobError(fmt::format("cannot write {}; is the disk full?", file.string()));
    if (result) result->body = complaint;
    return result;
  });
}

Json Client::upload(const std::string& route, const std::filesystem::path& file) {
  const auto size = std::filesystem::file_size(file);
  if (size > limits::upload_bytes) {
    throw JobError(fmt::format(
        "one run takes {}, which is more than a server accepts; import it on the server's machine",
        format_bytes(static_cast<double>(size))));
  }
  return parse_answer(url_, insist(url_, [&] {
                        std::ifstream in(file, std::ios::binary);
                        const auto provide = [&](size_t /*offset*/, size_t /*length*/,
                                                 httplib::DataSink& sink) {
                          std::array<char, 1U << 16U> block;
                          const auto count = in.rdbuf()->sgetn(block.data(), block.size());
                          return count > 0 && sink.write(block.data(), static_cast<size_t>(count));
                        };
                        return http_->Post(root_ + route, size, provide, "application/json");
                      }));
}

}  // namespace tuner::service
