// HTTP/1.1 messages over one socket, with or without TLS, for both the server and the client.
// Every wait has a time limit.
#pragma once

#include <filesystem>

#include "tools/serve/exchange.hpp"
#include "tuner/core/descriptor.hpp"
#include "tuner/core/stop_token.hpp"

namespace tuner::service {

struct TlsSettings;
using TlsContext = std::shared_ptr<TlsSettings>;

// For a server. Both files are PEM. Throws InputError.
TlsContext load_certificate(const std::string& chain, const std::string& key);

// For a client: the certificates to trust, from a PEM file or else the system's.
TlsContext load_authorities(const std::optional<std::string>& file);

// The start line and the headers of a request or a response.
struct Head {
  std::string method;  // empty in a response
  std::string target;
  int status = 0;
  std::map<std::string, std::string> headers;

  // These are for a head that was read, whose headers have their names in lower case.
  std::uint64_t body_bytes = 0;  // by its Content-Length
  bool keep_alive = false;
  [[nodiscard]] std::optional<std::string> header(std::string_view name) const;
};

// The other end has gone or is too slow, or this process is stopping.
struct ConnectionLost : std::exception {};

// Reading and sending throw ConnectionLost.
class Connection {
 public:
  using BodyReader = std::function<void(std::string_view piece)>;

  // Duplicates a socket that a server has accepted. `limit_s` is for sending before any request.
  Connection(const Descriptor& socket, const TlsContext& tls, double limit_s, StopToken stop);
  // Connects to a server, and checks its certificate. Throws JobError.
  Connection(const std::string& host, const std::string& port, const TlsContext& tls);
  ~Connection();

  // These throw Refusal if the head is malformed, too large, or begun but not whole in time.
  Head read_request(double limit_s);
  Head read_response(double limit_s);

  // The body that belongs to the last head.
  void read_body(const BodyReader& take);

  void send(const Head& head, std::string_view body = {});
  void send_file(const std::filesystem::path& body);

  // Stops sending, and discards what still arrives. Closing on unread data would reset the
  // connection, and the client might lose the answer.
  void linger(double limit_s);

 private:
  struct Stream;
  std::unique_ptr<Stream> stream_;
};

}  // namespace tuner::service
