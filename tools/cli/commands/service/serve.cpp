#include <fmt/core.h>

#include <csignal>

#include "tools/cli/flags/common_flags.hpp"
#include "tools/serve/server.hpp"
#include "tuner/core/json.hpp"

namespace tuner::cli {
namespace {

constexpr const char* default_port = "8642";

class Serve final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"serve", "Serve the database, a dashboard and this machine's devices over HTTP",
            "tuner serve --port 8642\n  tuner serve --host 0.0.0.0 --token-file token --cert "
            "cert.pem --key key.pem",
            /*logs_time=*/true};
  }

  void declare(Flags& flags) override {
    flags.option("--port", "N", port_,
                 fmt::format("0 for any free one (default: {})", default_port));
    flags.option("--host", "ADDRESS", host_,
                 "Listen there; all but loopback need a token (default: 127.0.0.1)");
    flags.option("--token-file", "FILE", options_.token_file,
                 "Ask clients for the token in it (default: TUNER_TOKEN)");
    flags.option("--cert", "FILE", options_.certificate,
                 "Speak HTTPS, with this chain of certificates in PEM");
    flags.option("--key", "FILE", options_.key,
                 "The certificate's key, unless it is in the same file");
    flags.option("--allow-host", "NAMES", options_.host_names,
                 "The names that clients use for it, as behind a proxy");
    flags.option("--clblast-source", "DIR", options_.clblast_source,
                 "CLBlast's source, for exporting patches");
    common_.declare(flags);
  }

  int run() override {
    options_.port =
        static_cast<int>(app::parse_integer("--port", port_.value_or(default_port), 0, 65535));
    options_.host = host_.value_or("127.0.0.1");
    unsetenv("CLBLAST_PLATFORM");  // clients count over all platforms
    std::signal(SIGPIPE, SIG_IGN);
    const auto context = common_.job_context();
    service::serve(context, options_, [&](const std::string& url, int port) {
      fmt::print("{}\n",
                 common_.json
                     ? dump({{"url", url}, {"port", port}})
                     : fmt::format("Serving {} at {}",
                                   std::filesystem::canonical(context.database).string(), url));
      std::fflush(stdout);
    });
    return 0;
  }

 private:
  Text port_;
  Text host_;
  service::ServerOptions options_;
  CommonFlags common_;
};

}  // namespace

std::unique_ptr<Command> serve_command() { return std::make_unique<Serve>(); }

}  // namespace tuner::cli
