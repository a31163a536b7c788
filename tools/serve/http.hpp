// The listening side, with a thread for each connection. A route reads the body if it wants it. A
// connection whose body went unread is closed, so that no body can pass for a request.
#pragma once

#include "tools/serve/connection.hpp"
#include "tools/serve/exchange.hpp"

namespace tuner::service {

class HttpServer {
 public:
  // It is called on many threads. What it throws becomes an error's answer.
  using Handler = std::function<Reply(const Request&)>;

  // Port 0 is any free one. Throws JobError.
  HttpServer(const std::string& address, int port, TlsContext tls);
  ~HttpServer();

  [[nodiscard]] int port() const { return port_; }

  void run(const Handler& handler, StopToken stop);

 private:
  struct Listener;
  std::unique_ptr<Listener> listener_;
  int port_ = 0;
};

}  // namespace tuner::service
