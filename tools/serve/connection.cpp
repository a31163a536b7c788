#include "tools/serve/connection.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <fstream>

#include "tools/serve/limits.hpp"
#include "tuner/core/clock.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner::service {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
namespace ssl = boost::asio::ssl;
using asio::ip::tcp;
using boost::system::error_code;

constexpr double connect_s = 10;
constexpr std::chrono::milliseconds tick(100);
constexpr std::size_t block_bytes = 65'536;

}  // namespace

struct TlsSettings : ssl::context {
  TlsSettings() : context(tls) { SSL_CTX_set_min_proto_version(native_handle(), TLS1_2_VERSION); }
};

TlsContext load_certificate(const std::string& chain, const std::string& key) {
  for (const auto& path : {chain, key}) read_file(path);  // whose errors are clearer
  auto tls = std::make_shared<TlsSettings>();
  if (SSL_CTX_use_certificate_chain_file(tls->native_handle(), chain.c_str()) == 1 &&
      SSL_CTX_use_PrivateKey_file(tls->native_handle(), key.c_str(), SSL_FILETYPE_PEM) == 1 &&
      SSL_CTX_check_private_key(tls->native_handle()) == 1)
    return tls;
  const char* cause = ERR_reason_error_string(ERR_get_error());
  throw InputError(fmt::format("{} and {} are not a certificate and its key in PEM: {}", chain, key,
                               cause != nullptr ? cause : "they cannot be read"));
}

TlsContext load_authorities(const std::optional<std::string>& file) {
  auto tls = std::make_shared<TlsSettings>();
  tls->set_verify_mode(ssl::verify_peer);
  if (!file) tls->set_default_verify_paths();
  if (file && SSL_CTX_load_verify_locations(tls->native_handle(), file->c_str(), nullptr) != 1)
    throw JobError("--ca-file holds no certificate in PEM");
  return tls;
}

std::optional<std::string> Head::header(std::string_view name) const {
  const auto found = headers.find(lower_case(name));
  return found == headers.end() ? std::nullopt : std::optional(found->second);
}

struct Connection::Stream {
  // Asio's blocking calls have no time limit, so this starts an asynchronous one and waits for it.
  std::size_t complete(error_code& error, const auto& start) {
    std::size_t count = 0;
    start([&](error_code result, std::size_t bytes = 0) { error = result, count = bytes; });
    for (io.restart(); !io.stopped();) {
      if (time_left_s <= 0 || stop.is_requested()) socket.cancel();
      const double began_s = uptime_s();
      io.run_for(tick);
      time_left_s -= uptime_s() - began_s;
    }
    return count;
  }

  // Beast reads through the first, but takes only a stream that declares both.
  std::size_t read_some(const auto& bytes, error_code& error) {
    return complete(error, [&](auto done) {
      tls ? tls->async_read_some(bytes, done) : socket.async_read_some(bytes, done);
    });
  }
  std::size_t read_some(const auto& bytes);

  // The head is gathered first, since Beast's own limit misses one that comes in small pieces.
  Head read_head(auto& parser, double limit_s) {
    error_code error;
    time_left_s = limit_s;
    for (;;) {
      const std::string_view text(static_cast<const char*>(buffer.data().data()), buffer.size());
      if (text.substr(0, limits::head_bytes).find("\r\n\r\n") != std::string_view::npos) break;
      if (buffer.size() >= limits::head_bytes)
        throw Refusal(431, fmt::format("a request's head may have {} bytes", limits::head_bytes));
      buffer.commit(read_some(buffer.prepare(limits::head_bytes), error));
      if (error && time_left_s <= 0 && buffer.size() > 0)
        throw Refusal(408, fmt::format("a request's head must come within {} s", limit_s));
      if (error) throw ConnectionLost();
    }
    time_left_s = stall_s;
    parser.header_limit(limits::head_bytes);
    parser.body_limit(std::numeric_limits<std::uint64_t>::max());  // each route has its own
    buffer.consume(parser.put(buffer.data(), error));
    if (error) throw Refusal(400, "this is no valid HTTP request: " + error.message());
    Head head{.body_bytes = parser.content_length().value_or(0), .keep_alive = parser.keep_alive()};
    for (const auto& field : parser.get())
      head.headers.emplace(lower_case(std::string(field.name_string())), field.value());
    return head;
  }

  void read_body(auto& parser, const BodyReader& take) {
    std::array<char, block_bytes> block;
    while (!parser.is_done()) {
      auto& room = parser.get().body();
      room = {block.data(), block.size()};
      error_code error;
      http::read_some(*this, buffer, parser, error);
      if ((error && error != http::error::need_buffer) || stop.is_requested())
        throw ConnectionLost();
      allow_time_for(block.size() - room.size);
      take({block.data(), block.size() - room.size});
    }
  }

  void write(std::string_view rest) {
    for (error_code error; !rest.empty();) {
      const auto bytes = asio::buffer(rest);
      const auto count = complete(error, [&](auto done) {
        tls ? tls->async_write_some(bytes, done) : socket.async_write_some(bytes, done);
      });
      if (error) throw ConnectionLost();
      allow_time_for(count);
      rest.remove_prefix(count);
    }
  }

  // Waiting uses the time up and bytes earn it back, which limits both slowness and stalls.
  void allow_time_for(std::size_t bytes) {
    const double earned_s = static_cast<double>(bytes) / limits::least_bytes_per_s;
    time_left_s = std::min(stall_s, time_left_s + earned_s);
  }

  double stall_s = limits::stall_s;
  double time_left_s = 0;
  StopToken stop;
  asio::io_context io;
  tcp::socket socket{io};
  std::optional<ssl::stream<tcp::socket&>> tls;
  boost::beast::flat_buffer buffer{block_bytes};
  std::optional<http::request_parser<http::buffer_body>> request;
  std::optional<http::response_parser<http::buffer_body>> response;
};

Connection::Connection(const Descriptor& socket, const TlsContext& tls, double limit_s,
                       StopToken stop)
    : stream_(std::make_unique<Stream>()) {
  stream_->socket.assign(tcp::v6(), fcntl(socket.get(), F_DUPFD_CLOEXEC, 0));  // IPv4 works too
  stream_->socket.set_option(tcp::no_delay(true));
  stream_->time_left_s = limit_s;
  stream_->stop = stop;
  // The first read or write then does the handshake.
  if (tls) SSL_set_accept_state(stream_->tls.emplace(stream_->socket, *tls).native_handle());
}

Connection::Connection(const std::string& host, const std::string& port, const TlsContext& tls)
    : stream_(std::make_unique<Stream>()) {
  const auto failure = [&](auto why) { return JobError(host + ", port " + port + ": " + why); };
  error_code error;
  for (const auto& address : tcp::resolver(stream_->io).resolve(host, port, error)) {
    stream_->socket.close();
    stream_->time_left_s = connect_s;
    stream_->complete(error, [&](auto done) { stream_->socket.async_connect(address, done); });
    if (!error) break;
  }
  if (error) throw failure("no connection could be made; is 'tuner serve' running there?");
  stream_->socket.set_option(tcp::no_delay(true));
  if (tls) {
    auto& secure = stream_->tls.emplace(stream_->socket, *tls);
    SSL_set_tlsext_host_name(secure.native_handle(), host.c_str());
    secure.set_verify_callback(ssl::host_name_verification(host));
    stream_->complete(error,
                      [&](auto done) { secure.async_handshake(ssl::stream_base::client, done); });
    if (SSL_get_verify_result(secure.native_handle()) != X509_V_OK)
      throw failure(
          "its certificate is not trusted, or is for another name; --ca-file names one to trust");
    if (error) throw failure("it does not speak TLS; try http://");
  }
  stream_->time_left_s = stream_->stall_s = limits::command_s;
}

Connection::~Connection() { linger(0); }

Head Connection::read_request(double limit_s) {
  auto head = stream_->read_head(stream_->request.emplace(), limit_s);
  head.method = std::string(stream_->request->get().method_string());
  head.target = std::string(stream_->request->get().target());
  return head;
}

Head Connection::read_response(double limit_s) {
  auto head = stream_->read_head(stream_->response.emplace(), limit_s);
  head.status = static_cast<int>(stream_->response->get().result_int());
  return head;
}

void Connection::read_body(const BodyReader& take) {
  if (stream_->request) stream_->read_body(*stream_->request, take);
  if (stream_->response) stream_->read_body(*stream_->response, take);
}

void Connection::send(const Head& head, std::string_view body) {
  const std::string reason(obsolete_reason(http::status(head.status)));
  auto text = head.method.empty() ? fmt::format("HTTP/1.1 {} {}\r\n", head.status, reason)
                                  : fmt::format("{} {} HTTP/1.1\r\n", head.method, head.target);
  for (const auto& [name, value] : head.headers) text += name + ": " + value + "\r\n";
  stream_->write(text.append("\r\n").append(body));
}

void Connection::send_file(const std::filesystem::path& body) {
  std::array<char, block_bytes> block;
  std::ifstream in(body, std::ios::binary);
  while (in.read(block.data(), block.size()).gcount() > 0)
    stream_->write({block.data(), static_cast<std::size_t>(in.gcount())});
  if (!in.eof()) throw JobError("cannot read " + body.string());
}

void Connection::linger(double limit_s) {
  error_code error;
  stream_->time_left_s = 0;  // the other end may never confirm the end of TLS
  if (stream_->tls)
    stream_->complete(error, [&](auto done) { stream_->tls->async_shutdown(done); });
  stream_->tls.reset();
  shutdown(stream_->socket.native_handle(), SHUT_WR);
  stream_->time_left_s = limit_s;
  for (error.clear(); !error && stream_->time_left_s > 0;) {
    stream_->buffer.clear();
    stream_->read_some(stream_->buffer.prepare(block_bytes), error);
  }
}

}  // namespace tuner::service
