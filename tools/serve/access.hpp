// Who may use a server. Without a token it is the programs of this machine, but not the pages that
// a browser there has open: they can send requests to it, and by their own DNS name read the
// answers.
#pragma once

#include "tools/app/values.hpp"
#include "tools/serve/exchange.hpp"

namespace tuner::service {

// From the file, else from TUNER_TOKEN, which no child then inherits. Throws InputError.
app::Text take_token(const app::Text& file);

// By its spelling: localhost, 127.x.y.z or ::1.
bool is_loopback(const std::string& host);

struct Access {
  app::Text token;
  bool is_local = true;                 // it listens on loopback
  std::vector<std::string> host_names;  // by which a proxy reaches it there

  // Both throw Refusal.
  void check_source(const Request& request) const;
  void check_token(const Request& request) const;
};

}  // namespace tuner::service
