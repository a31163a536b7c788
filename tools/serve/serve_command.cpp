#include <fmt/core.h>

#include <csignal>

#include "tools/app/export/clblast_source.hpp"
#include "tools/app/values.hpp"
#include "tools/serve/http.hpp"
#include "tools/serve/routes.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/json.hpp"
#include "tuner/process/interrupt.hpp"
#include "tuner/process/pool.hpp"

namespace tuner::cli {
namespace {

constexpr const char* default_port = "8642";

// A server without devices still holds a team's results.
std::vector<Device> present_devices() {
  try {
    return list_devices(DeviceFlags{}.worker_command()).devices;
  } catch (const JobError& error) {
    fmt::print(stderr, "Note: {}\n", error.what());
    return {};
  }
}

class Serve final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"serve", "Serve the database, a dashboard and this machine's devices over HTTP",
            "tuner serve --port 8642\n  tuner serve --host 0.0.0.0 --token-file token --cert "
            "cert.pem --key key.pem"};
  }

  void declare(Flags& flags) override {
    flags.option("--port", "N", port_,
                 fmt::format("0 for any free one (default: {})", default_port));
    flags.option("--host", "ADDRESS", host_,
                 "Listen there; all but loopback need a token (default: 127.0.0.1)");
    flags.option("--token-file", "FILE", token_file_,
                 "Ask clients for the token in it (default: TUNER_TOKEN)");
    flags.option("--cert", "FILE", certificate_,
                 "Speak HTTPS, with this chain of certificates in PEM");
    flags.option("--key", "FILE", key_, "The certificate's key, unless it is in the same file");
    flags.option("--allow-host", "NAMES", host_names_,
                 "The names that clients use for it, as behind a proxy");
    flags.option("--clblast-source", "DIR", clblast_source_,
                 "CLBlast's source, for exporting patches");
    common_.declare(flags);
  }

  int run() override {
    const auto port =
        static_cast<int>(parse_integer("--port", port_.value_or(default_port), 0, 65535));
    const auto host = host_.value_or("127.0.0.1");
    auto access = read_access(host);
    if (key_ && !certificate_) throw InputError("--key goes with --cert");
    if (clblast_source_) static_cast<void>(ClblastSource(*clblast_source_).release());
    unsetenv("CLBLAST_PLATFORM");  // clients count over all platforms
    catch_interrupts();
    std::signal(SIGPIPE, SIG_IGN);
    service::HttpServer server(
        host, port,
        certificate_ ? service::load_certificate(*certificate_, key_.value_or(*certificate_))
                     : nullptr);

    const db::Database database(common_.database_path(), db::Access::write);
    service::Service service{std::filesystem::canonical(database.path()), std::move(access),
                             clblast_source_, present_devices()};
    service.winners.get();
    announce(host, server.port(), service);
    server.run([&](const service::Request& request) { return service::answer(service, request); });
    return 0;
  }

 private:
  [[nodiscard]] service::Access read_access(const std::string& host) const {
    service::Access access{service::take_token(token_file_), service::is_loopback(host)};
    if (host_names_) access.host_names = split_list(*host_names_);
    if (!access.token && (!access.is_local || host_names_)) {
      throw InputError(
          "a server that other machines can reach needs a token; give --token-file FILE, or set "
          "TUNER_TOKEN. 'openssl rand -hex 32' makes one");
    }
    return access;
  }

  void announce(const std::string& host, int port, const service::Service& service) const {
    const auto url =
        fmt::format("{}://{}:{}", certificate_ ? "https" : "http",
                    host.find(':') == std::string::npos ? host : "[" + host + "]", port);
    if (service.present.empty())
      fmt::print(stderr, "Note: there is no OpenCL device here, so no job can run.\n");
    if (!service.access.is_local && !certificate_)
      fmt::print(stderr, "Warning: without --cert, the token crosses the network unencrypted.\n");
    fmt::print("{}\n", common_.json
                           ? dump({{"url", url}, {"port", port}})
                           : fmt::format("Serving {} at {}", service.database.string(), url));
    std::fflush(stdout);
  }

  Text port_;
  Text host_;
  Text token_file_;
  Text certificate_;
  Text key_;
  Text host_names_;
  Text clblast_source_;
  CommonFlags common_;
};

}  // namespace

std::unique_ptr<Command> serve_command() { return std::make_unique<Serve>(); }

}  // namespace tuner::cli
