// The listening side. cpp-httplib accepts, parses a head and writes an answer; bodies are read
// here, and a connection whose body went unread is closed, so that no body can pass for a request.
#pragma once

#include "tools/serve/connection.hpp"
#include "tools/serve/exchange.hpp"
#include "tuner/core/stop_token.hpp"

namespace tuner::service {

class HttpServer {
 public:
  // It is called on many threads. What it throws becomes an error's answer.
  using Handler = std::function<Reply(const Request&)>;

  // Port 0 is any free one. Throws JobError.
  HttpServer(const std::string& address, int port, TlsContext tls);
  ~HttpServer();

  [[nodiscard]] int port() const { return port_; }

  void run(Handler handler, StopToken stop);

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
  int port_ = 0;
};

}  // namespace tuner::service
