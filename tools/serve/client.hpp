// The other end, for `push` and `pull`.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>

#include "tools/app/values.hpp"

namespace httplib {
class ClientImpl;
}

namespace tuner::service {

using Parameters = std::multimap<std::string, std::string>;

// A server that is busy is asked again for a while. All functions throw JobError, or InputError for
// what the user has given.
class Client {
 public:
  // `authority` is a file of certificates to trust in place of the system's.
  Client(const std::string& url, const app::Text& token, const app::Text& authority);
  ~Client();

  [[nodiscard]] const std::string& url() const { return url_; }

  nlohmann::json get(const std::string& route, const Parameters& parameters);
  void download(const std::string& route, const Parameters& parameters,
                const std::filesystem::path& file);
  nlohmann::json upload(const std::string& route, const std::filesystem::path& file);

 private:
  std::string url_;
  std::string root_;  // of the API, below a proxy's own path
  std::unique_ptr<httplib::ClientImpl> http_;
};

}  // namespace tuner::service
