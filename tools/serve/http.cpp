#include "tools/serve/http.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <boost/asio/ip/tcp.hpp>
#include <sstream>
#include <thread>

#include "tools/serve/limits.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::service {
namespace {

using boost::asio::ip::tcp;

constexpr int refusing_threads = 8;
constexpr double refusal_s = 0.4;  // so that those are soon free again
constexpr double linger_s = 2;
constexpr std::chrono::milliseconds tick(20);

// What stands before and after the first `separator`.
std::pair<std::string, std::string> split_at(const std::string& text, char separator) {
  const auto at = text.find(separator);
  return {text.substr(0, at), at == std::string::npos ? "" : text.substr(at + 1)};
}

std::string percent_decoded(std::string text) {
  for (std::size_t i = 0; i + 2 < text.size(); ++i) {
    unsigned char byte = 0;
    if (text[i] == '%' && std::from_chars(&text[i + 1], &text[i + 3], byte, 16).ptr == &text[i + 3])
      text.replace(i, 3, 1, static_cast<char>(byte));
  }
  return text;
}

std::multimap<std::string, std::string> parse_query(std::string query) {
  std::multimap<std::string, std::string> parameters;
  std::ranges::replace(query, '+', ' ');
  std::istringstream pairs(query);
  for (std::string pair; std::getline(pairs, pair, '&');) {
    const auto [name, value] = split_at(pair, '=');
    if (!name.empty()) parameters.emplace(percent_decoded(name), percent_decoded(value));
  }
  return parameters;
}

Reply answer(const HttpServer::Handler& handler, const Request& request) try {
  return handler(request);
} catch (const Refusal& refusal) {
  return error_reply(refusal.status, refusal.what());
} catch (const ConnectionLost&) {
  return error_reply(408, "the body broke off or came too slowly; nothing was stored");
} catch (const InputError& error) {
  return error_reply(400, error.what());
} catch (const Interrupted&) {
  return error_reply(503, "the server is stopping");
} catch (const std::exception& error) {
  log::error("{}", error.what());
  return error_reply(500, error.what());
}

void log_refusal(const std::string& client, const std::string& request, const Reply& reply) {
  constexpr std::size_t longest = 200;
  constexpr int first_refusal = 400;
  if (reply.status < first_refusal) return;
  log::info("Refused {} from {} with {}: {}", for_log(request.substr(0, longest)), client,
            reply.status, for_log(reply.complaint.substr(0, longest)));
}

void send_reply(Connection& connection, const Reply& reply, bool keep_alive = false,
                bool with_body = true) {
  const auto size = reply.file ? std::filesystem::file_size(reply.file->path()) : reply.body.size();
  Head head{.status = reply.status, .headers = reply.headers};
  head.headers.insert({{"Content-Type", reply.type},
                       {"Content-Length", std::to_string(size)},
                       {"Cache-Control", "no-store"},
                       {"X-Content-Type-Options", "nosniff"},
                       {"Connection", keep_alive ? "keep-alive" : "close"}});
  if (keep_alive) head.headers["Keep-Alive"] = fmt::format("timeout={:.0f}", limits::head_s);
  connection.send(head, with_body && !reply.file ? reply.body : std::string_view());
  if (with_body && reply.file) connection.send_file(reply.file->path());
}

// Returns whether the connection can take another request.
bool serve_request(Connection& connection, const std::string& client,
                   const HttpServer::Handler& handler) {
  const auto head = connection.read_request(limits::head_s);
  if (head.target.size() > limits::target_bytes) throw Refusal(414, "the address is too long");
  if (head.header("Transfer-Encoding"))
    throw Refusal(411, "a body needs a Content-Length, and cannot come in chunks");

  bool is_read = head.body_bytes == 0;
  const auto read_body = [&](std::uint64_t limit, const Connection::BodyReader& take) {
    if (const auto size = head.body_bytes; size > limit)
      throw Refusal(413, fmt::format("the body has {} bytes, and the limit is {}", size, limit));
    if (lower_case(head.header("Expect").value_or("")) == "100-continue")
      connection.send({.status = 100});
    connection.read_body(take);
    is_read = true;
  };
  const auto [path, query] = split_at(head.target, '?');
  const auto reply = answer(handler, {.method = head.method == "HEAD" ? "GET" : head.method,
                                      .path = percent_decoded(path),
                                      .client = client,
                                      .parameters = parse_query(query),
                                      .header = [&](const char* name) { return head.header(name); },
                                      .read_body = read_body});
  log_refusal(client, head.method + " " + path, reply);
  const bool keep_alive = head.keep_alive && is_read && !reply.is_last;
  send_reply(connection, reply, keep_alive, head.method != "HEAD");
  if (!is_read) connection.linger(linger_s);
  return keep_alive;
}

void serve_connection(Connection& connection, const std::string& client, bool has_room,
                      const HttpServer::Handler& handler, StopToken stop) try {
  if (!has_room)
    throw Refusal(503, fmt::format("{} connections are open; try again", limits::connections));
  while (!stop.is_requested() && serve_request(connection, client, handler)) continue;
} catch (const Refusal& refusal) {
  const auto reply = error_reply(refusal.status, refusal.what());
  log_refusal(client, "a request", reply);
  send_reply(connection, reply);
  connection.linger(has_room ? linger_s : refusal_s);
}

}  // namespace

struct HttpServer::Listener {
  void accept_and_serve(const Handler& handler, StopToken stop) {
    tcp::endpoint client;
    boost::system::error_code error;
    auto socket = acceptor.accept(client, error);
    if (error) return std::this_thread::sleep_for(tick);  // such as too many open files
    const bool has_room = ++connections <= limits::connections;
    if (!has_room) --connections;
    try {
      Connection connection(Descriptor(socket.release()), tls, refusal_s, stop);
      serve_connection(connection, client.address().to_string(), has_room, handler, stop);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): no answer can be sent now
    }
    if (has_room) --connections;
  }

  TlsContext tls;
  boost::asio::io_context io;
  tcp::acceptor acceptor{io};
  std::atomic<int> connections = 0;
};

HttpServer::HttpServer(const std::string& address, int port, TlsContext tls)
    : listener_(std::make_unique<Listener>(std::move(tls))) {
  boost::system::error_code error;
  tcp::resolver resolver(listener_->io);
  for (const auto& entry : resolver.resolve(address, std::to_string(port), error)) {
    try {
      listener_->acceptor = tcp::acceptor(listener_->io, entry.endpoint());
      fcntl(listener_->acceptor.native_handle(), F_SETFD, FD_CLOEXEC);
      port_ = listener_->acceptor.local_endpoint().port();
      return;
    } catch (const boost::system::system_error& failure) {
      error = failure.code();
    }
  }
  throw JobError(fmt::format("cannot listen on {}, port {}: {}; give another --host or --port",
                             address, port, error.message()));
}

HttpServer::~HttpServer() = default;

void HttpServer::run(const Handler& handler, StopToken stop) {
  const auto serve = [&] {
    while (!stop.is_requested()) listener_->accept_and_serve(handler, stop);
  };
  std::array<std::jthread, limits::connections + refusing_threads> threads;
  for (auto& thread : threads) thread = std::jthread(serve);
  while (!stop.is_requested()) std::this_thread::sleep_for(tick);
  shutdown(listener_->acceptor.native_handle(), SHUT_RDWR);  // wakes the threads in accept()
}

}  // namespace tuner::service
