// The server, from its options until it is asked to stop.
#pragma once

#include "tools/app/context.hpp"
#include "tools/app/values.hpp"

namespace tuner::service {

struct ServerOptions {
  std::string host;
  int port = 0;  // 0 for any free one
  app::Text token_file;
  app::Text certificate;
  app::Text key;
  app::Text host_names;  // with commas
  app::Text clblast_source;
};

// `on_listening` is given the URL and the port. Throws InputError and JobError.
void serve(app::Context context, const ServerOptions& options,
           const std::function<void(const std::string&, int)>& on_listening);

}  // namespace tuner::service
