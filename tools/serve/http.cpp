#include "tools/serve/http.hpp"

#include <fmt/core.h>
#include <httplib.h>

#include <cstring>
#include <fstream>
#include <future>

#include "tools/serve/limits.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::service {
namespace {

constexpr int refusing_threads = 8;
constexpr double refusal_s = 0.2;  // so that those are soon free again
constexpr double linger_s = 2;

class Exchange final : public httplib::Stream {
 public:
  explicit Exchange(Connection& connection) : connection_(connection) {}

  [[nodiscard]] bool is_readable() const override { return true; }
  [[nodiscard]] bool is_writable() const override { return true; }
  [[nodiscard]] socket_t socket() const override { return connection_.socket(); }
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}

  void get_remote_ip_and_port(std::string& ip, int& /*port*/) const override {
    sockaddr_storage storage{};
    auto* address = reinterpret_cast<sockaddr*>(&storage);
    socklen_t size = sizeof storage;
    std::array<char, INET6_ADDRSTRLEN> text{};
    if (getpeername(socket(), address, &size) == 0)
      getnameinfo(address, size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
    ip = text.data();
  }

  ssize_t read(char* place, size_t size) override {
    return static_cast<ssize_t>(connection_.read(size).copy(place, size));
  }
  ssize_t write(const char* bytes, size_t size) override {
    return connection_.write({bytes, size}) ? static_cast<ssize_t>(size) : -1;
  }

  Request request_of(const httplib::Request& parsed) {
    if (parsed.has_header("Transfer-Encoding"))
      throw Refusal(411, "a body needs a Content-Length, and cannot come in chunks");
    const auto length = parsed.has_header("Content-Length")
                            ? parse_number<std::uint64_t>(parsed.get_header_value("Content-Length"))
                            : 0;
    if (!length || parsed.get_header_value_count("Content-Length") > 1)
      throw InputError("Content-Length must be one whole number");
    unread_ = length;
    return {.method = parsed.method == "HEAD" ? "GET" : parsed.method,
            .path = parsed.path,
            .client = parsed.remote_addr,
            .parameters = parsed.params,
            .header =
                [&parsed](const char* name) {
                  return parsed.has_header(name) ? std::optional(parsed.get_header_value(name))
                                                 : std::nullopt;
                },
            .read_body = std::bind_front(&Exchange::read_body, this)};
  }

  [[nodiscard]] bool is_read() const { return unread_ == 0U; }

  bool is_last = false;

 private:
  void read_body(std::uint64_t limit, const std::function<void(std::string_view)>& take) {
    if (*unread_ > limit)
      throw Refusal(413,
                    fmt::format("the body has {} bytes, and the limit is {}", *unread_, limit));
    while (*unread_ > 0) {
      const auto piece = connection_.read(static_cast<std::size_t>(*unread_));
      if (piece.empty())
        throw Refusal(408, "the body broke off or came too slowly; nothing was stored");
      *unread_ -= piece.size();
      take(piece);
    }
  }

  Connection& connection_;
  std::optional<std::uint64_t> unread_;  // of the body, once its length is known
};

thread_local Exchange* exchange_of_thread = nullptr;

void write_reply(const Reply& reply, httplib::Response& response) {
  response.status = reply.status;
  for (const auto& [name, value] : reply.headers) response.set_header(name, value);
  if (!reply.file) return response.set_content(reply.body, reply.type);
  const auto path = reply.file->path();
  const auto provide = [file = reply.file,
                        in = std::make_shared<std::ifstream>(path, std::ios::binary)](
                           size_t /*offset*/, size_t /*length*/, httplib::DataSink& sink) {
    std::array<char, 1U << 16U> block;
    const auto count = in->rdbuf()->sgetn(block.data(), block.size());
    return count > 0 && sink.write(block.data(), static_cast<size_t>(count));
  };
  response.set_content_provider(std::filesystem::file_size(path), reply.type, provide);
}

// Before there is a request to answer.
void turn_away(Connection& connection, int status, const std::string& why) {
  const auto body = error_reply(status, why).body;
  connection.write(fmt::format(
      "HTTP/1.1 {} Refused\r\nContent-Type: application/json\r\nContent-Length: {}\r\nConnection: "
      "close\r\n\r\n{}",
      status, body.size(), body));
  connection.linger(refusal_s);
}

}  // namespace

class HttpServer::Listener final : public httplib::Server {
 public:
  explicit Listener(TlsContext tls) : tls_(std::move(tls)) {
    new_task_queue = [] { return new httplib::ThreadPool(limits::connections + refusing_threads); };
    set_tcp_nodelay(true);
    set_socket_options([](socket_t socket) {  // without SO_REUSEPORT, which would let two listen
      const int yes = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    set_keep_alive_timeout(static_cast<time_t>(limits::head_s));
    set_keep_alive_max_count(std::numeric_limits<int>::max());
    set_default_headers({{"Cache-Control", "no-store"}, {"X-Content-Type-Options", "nosniff"}});
    set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
      const auto reply = answer(request);
      write_reply(reply, response);
      exchange_of_thread->is_last |= reply.is_last || !exchange_of_thread->is_read();
      if (exchange_of_thread->is_last) response.set_header("Connection", "close");
      return HandlerResponse::Handled;
    });
    set_error_handler(Handler([](const httplib::Request&, httplib::Response& response) {
      if (!response.body.empty()) return;
      const auto* why =
          response.status == 414 ? "the address is too long" : "this is no valid HTTP request";
      write_reply(error_reply(response.status, why), response);
    }));
  }

  void lengthen_backlog() { ::listen(svr_sock_, SOMAXCONN); }  // the library's is 5

  HttpServer::Handler handler;
  std::atomic<bool> stopping = false;

 private:
  [[nodiscard]] Reply answer(const httplib::Request& request) const {
    try {
      return handler(exchange_of_thread->request_of(request));
    } catch (const Refusal& refusal) {
      return error_reply(refusal.status, refusal.what());
    } catch (const InputError& error) {
      return error_reply(400, error.what());
    } catch (const Interrupted&) {
      return error_reply(503, "the server is stopping");
    } catch (const std::exception& error) {
      log::error("{}", error.what());
      return error_reply(500, error.what());
    }
  }

  bool process_and_close_socket(socket_t socket) override {
    Connection connection(socket, tls_, stopping);
    if (++open_ <= limits::connections) {
      while (!stopping && serve_one(connection)) {
      }
      --open_;
    } else {
      --open_;
      connection.await_head(refusal_s);
      turn_away(connection, 503,
                fmt::format("{} connections are open; try again", limits::connections));
    }
    return true;
  }

  // Returns whether the connection can take another request.
  bool serve_one(Connection& connection) {
    using enum Connection::Head;
    const auto head = connection.await_head(limits::head_s);
    if (head == too_slow)
      turn_away(connection, 408,
                fmt::format("a request's head must come within {} s", limits::head_s));
    if (head == too_large)
      turn_away(connection, 431,
                fmt::format("a request's head may have {} bytes", limits::head_bytes));
    if (head != whole) return false;

    Exchange exchange(connection);
    exchange_of_thread = &exchange;
    const bool is_answered = process(*this, exchange, exchange.is_last);
    exchange_of_thread = nullptr;
    if (!exchange.is_read()) connection.linger(linger_s);
    return is_answered && exchange.is_read() && !exchange.is_last;
  }

  static bool process(auto& self, Exchange& exchange, bool& is_last) {
    const auto simplify = [](httplib::Request& request) {
      request.ranges.clear();
      request.headers.erase("Accept-Encoding");  // its Brotli takes seconds over one page
    };
    if constexpr (requires { self.process_request(exchange, false, is_last, simplify); }) {
      return self.process_request(exchange, false, is_last, simplify);
    } else {  // from release 0.18
      std::string client;
      int port = 0;
      exchange.get_remote_ip_and_port(client, port);
      return self.process_request(exchange, client, port, "", 0, false, is_last, simplify);
    }
  }

  TlsContext tls_;
  std::atomic<int> open_ = 0;
};

HttpServer::HttpServer(const std::string& address, int port, TlsContext tls)
    : listener_(std::make_unique<Listener>(std::move(tls))), port_(port) {
  errno = EADDRNOTAVAIL;
  if (port == 0) port_ = listener_->bind_to_any_port(address);
  if (port == 0 ? port_ < 0 : !listener_->bind_to_port(address, port)) {
    throw JobError(fmt::format("cannot listen on {}, port {}: {}; give another --host or --port",
                               address, port, std::strerror(errno)));
  }
  listener_->lengthen_backlog();
}

HttpServer::~HttpServer() = default;

void HttpServer::run(Handler handler, StopToken stop) {
  constexpr std::chrono::milliseconds tick(20);
  listener_->handler = std::move(handler);
  auto listening =
      std::async(std::launch::async, [this] { return listener_->listen_after_bind(); });
  while (listening.wait_for(tick) != std::future_status::ready) {
    if (stop.is_requested() && listener_->is_running() && !listener_->stopping.exchange(true))
      listener_->stop();
  }
  if (!listening.get()) throw JobError("cannot accept connections any more");
}

}  // namespace tuner::service
