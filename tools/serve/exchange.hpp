// A request and its answer, as the routes see them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "tuner/core/files.hpp"

namespace tuner::service {

inline const std::string api_root = "/api/v1";

// An answer with a status of 400 or more. An InputError stands for 400 itself.
class Refusal : public std::runtime_error {
 public:
  Refusal(int code, const std::string& why) : std::runtime_error(why), status(code) {}
  int status;
};

// Named values from a client. Each is taken once, so that what is left over can be refused. All
// functions throw InputError.
class Query {
 public:
  void add(const std::string& name, const std::string& value);

  std::optional<std::string> take(const std::string& name);
  std::vector<std::string> take_all(const std::string& name);
  void finish() const;

 private:
  std::multimap<std::string, std::string> values_;
  std::vector<std::string> known_;
};

struct Request {
  std::string method;
  std::string path;
  std::string client;  // its address
  std::multimap<std::string, std::string> parameters;
  std::function<std::optional<std::string>(const char* name)> header;

  // Hands over the body piece by piece. Throws Refusal if it is longer than `limit`, or breaks off.
  std::function<void(std::uint64_t limit, const std::function<void(std::string_view)>&)> read_body;
};

struct Reply {
  int status = 200;
  std::string type = "application/json";
  std::string body;
  std::shared_ptr<TemporaryFile> file;  // in place of the body
  std::map<std::string, std::string> headers;
  std::string complaint;  // of a refusal, for the log
  bool is_last = false;   // of its connection, which a stranger may not keep
};

// Text that a client has had a hand in, on one line.
std::string for_log(std::string text);

Reply json_reply(const nlohmann::json& value, int status = 200);
Reply error_reply(int status, const std::string& message);

}  // namespace tuner::service
