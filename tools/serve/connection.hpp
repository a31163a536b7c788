// One client's socket, with or without TLS. cpp-httplib limits neither the size of a request's head
// nor how slowly a client may send, so it reads through this.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <string_view>

#include "tuner/core/descriptor.hpp"

struct ssl_st;
struct ssl_ctx_st;

namespace tuner::service {

using TlsContext = std::shared_ptr<ssl_ctx_st>;

// Both files are PEM. Throws InputError.
TlsContext load_certificate(const std::string& chain, const std::string& key);

class Connection {
 public:
  // Every wait ends once `stopping` is set.
  Connection(int socket, const TlsContext& tls, const std::atomic<bool>& stopping);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  enum class Head { whole, none, too_slow, too_large };
  Head await_head(double limit_s);

  // Up to `most` bytes, valid until the next call; none if the client has gone or is too slow.
  std::string_view read(std::size_t most);
  bool write(std::string_view bytes);

  // Closing on unread data would reset the connection, and the client might lose the answer.
  void linger(double limit_s);

  [[nodiscard]] int socket() const { return socket_.get(); }

 private:
  bool fill();
  template <typename Attempt>
  std::size_t transfer(short direction, const Attempt& attempt);
  bool wait(short direction);

  Descriptor socket_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> tls_;
  const std::atomic<bool>& stopping_;
  std::string buffer_;
  std::size_t taken_ = 0;
  double patience_s_ = 0;  // waiting uses it up, and a body's bytes earn it back
};

}  // namespace tuner::service
