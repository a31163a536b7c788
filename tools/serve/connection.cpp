#include "tools/serve/connection.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "tools/serve/limits.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"
#include "tuner/process/pool.hpp"

namespace tuner::service {
namespace {

constexpr int tick_ms = 100;

double earned_s(double patience_s, std::size_t bytes) {
  return std::min(limits::stall_s,
                  patience_s + static_cast<double>(bytes) / limits::least_bytes_per_s);
}

}  // namespace

TlsContext load_certificate(const std::string& chain, const std::string& key) {
  for (const auto& path : {chain, key}) read_file(path);  // whose complaints are the clearer
  TlsContext context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  if (SSL_CTX_use_certificate_chain_file(context.get(), chain.c_str()) == 1 &&
      SSL_CTX_use_PrivateKey_file(context.get(), key.c_str(), SSL_FILETYPE_PEM) == 1 &&
      SSL_CTX_check_private_key(context.get()) == 1)
    return context;
  const char* cause = ERR_reason_error_string(ERR_get_error());
  throw InputError(fmt::format("{} and {} are not a certificate and its key in PEM: {}", chain, key,
                               cause != nullptr ? cause : "they cannot be read"));
}

Connection::Connection(int socket, const TlsContext& tls, const std::atomic<bool>& stopping)
    : socket_(socket), tls_(tls ? SSL_new(tls.get()) : nullptr, SSL_free), stopping_(stopping) {
  fcntl(socket, F_SETFL, O_NONBLOCK);
  if (!tls_) return;
  SSL_set_fd(tls_.get(), socket);
  SSL_set_mode(tls_.get(), SSL_MODE_ENABLE_PARTIAL_WRITE);
  SSL_set_accept_state(tls_.get());
}

Connection::~Connection() {
  if (tls_) SSL_shutdown(tls_.get());
}

bool Connection::wait(short direction) {
  if (stopping_ || patience_s_ <= 0) return false;
  pollfd state{socket(), direction, 0};
  const double began_s = uptime_s();
  poll(&state, 1, tick_ms);
  patience_s_ -= uptime_s() - began_s;
  return true;
}

// Returns 0 if it has failed for good.
template <typename Attempt>
std::size_t Connection::transfer(short direction, const Attempt& attempt) {
  for (;;) {
    if (tls_) ERR_clear_error();
    const ssize_t count = attempt();
    if (count > 0) return static_cast<std::size_t>(count);
    if (tls_) {
      const int cause = SSL_get_error(tls_.get(), static_cast<int>(count));
      if (cause != SSL_ERROR_WANT_READ && cause != SSL_ERROR_WANT_WRITE) return 0;
      direction = cause == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
    } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
      return 0;
    }
    if (!wait(direction)) return 0;
  }
}

bool Connection::fill() {
  std::array<char, limits::head_bytes> block;  // a record of TLS fits
  const auto count = transfer(POLLIN, [&] {
    return tls_ ? SSL_read(tls_.get(), block.data(), static_cast<int>(block.size()))
                : recv(socket(), block.data(), block.size(), 0);
  });
  buffer_.erase(0, std::exchange(taken_, 0));
  buffer_.append(block.data(), count);
  return count > 0;
}

Connection::Head Connection::await_head(double limit_s) {
  for (patience_s_ = limit_s;;) {
    const auto unread = std::string_view(buffer_).substr(taken_, limits::head_bytes);
    if (unread.find("\r\n\r\n") != std::string_view::npos) break;
    if (unread.size() == limits::head_bytes) return Head::too_large;
    if (!fill()) return patience_s_ <= 0 && !buffer_.empty() ? Head::too_slow : Head::none;
  }
  patience_s_ = limits::stall_s;
  return Head::whole;
}

std::string_view Connection::read(std::size_t most) {
  if (taken_ == buffer_.size()) {
    if (stopping_ || !fill()) return {};
    patience_s_ = earned_s(patience_s_, buffer_.size());
  }
  const auto bytes = std::string_view(buffer_).substr(taken_, most);
  taken_ += bytes.size();
  return bytes;
}

bool Connection::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const auto count = transfer(POLLOUT, [&] {
      return tls_ ? SSL_write(tls_.get(), bytes.data(), static_cast<int>(bytes.size()))
                  : send(socket(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    });
    if (count == 0) return false;
    bytes.remove_prefix(count);
    patience_s_ = earned_s(patience_s_, count);
  }
  return true;
}

void Connection::linger(double limit_s) {
  if (tls_) SSL_shutdown(tls_.get());
  tls_.reset();
  shutdown(socket(), SHUT_WR);
  patience_s_ = limit_s;
  for (const double end_s = uptime_s() + limit_s; uptime_s() < end_s && fill();) buffer_.clear();
}

}  // namespace tuner::service
