#include "tools/serve/server.hpp"

#include <fmt/core.h>

#include "tools/app/export/clblast_source.hpp"
#include "tools/serve/http.hpp"
#include "tools/serve/routes.hpp"
#include "tuner/core/log.hpp"
#include "tuner/process/pool.hpp"

namespace tuner::service {
namespace {

// A server without devices still holds a team's results.
std::vector<Device> devices_if_any(const app::Context& context) {
  try {
    return list_devices(context.worker_command(), context.stop).devices;
  } catch (const JobError& error) {
    log::info("Note: {}", error.what());
    return {};
  }
}

Access read_access(const ServerOptions& options) {
  Access access{take_token(options.token_file), is_loopback(options.host)};
  if (options.host_names) access.host_names = app::split_list(*options.host_names);
  if (!access.token && (!access.is_local || options.host_names)) {
    throw InputError(
        "a server that other machines can reach needs a token; give --token-file FILE, or set "
        "TUNER_TOKEN. 'openssl rand -hex 32' makes one");
  }
  return access;
}

}  // namespace

void serve(app::Context context, const ServerOptions& options,
           const std::function<void(const std::string&, int)>& on_listening) {
  const auto& [host, port, token_file, certificate, key, host_names, clblast_source] = options;
  auto access = read_access(options);
  if (key && !certificate) throw InputError("--key goes with --cert");
  if (clblast_source) static_cast<void>(app::ClblastSource(*clblast_source).release());
  HttpServer server(
      host, port,
      certificate ? load_certificate(*certificate, key.value_or(*certificate)) : nullptr);

  const db::Database database(context.database, db::Access::write);
  context.database = std::filesystem::canonical(database.path());
  Service service{context, std::move(access), clblast_source, devices_if_any(context)};
  service.winners.get();
  if (service.present.empty())
    log::info("Note: there is no OpenCL device here, so no job can run.");
  if (!service.access.is_local && !certificate)
    log::warning("without --cert, the token crosses the network unencrypted.");
  on_listening(
      fmt::format("{}://{}:{}", certificate ? "https" : "http",
                  host.find(':') == std::string::npos ? host : "[" + host + "]", server.port()),
      server.port());
  server.run([&](const Request& request) { return answer(service, request); }, context.stop);
}

}  // namespace tuner::service
