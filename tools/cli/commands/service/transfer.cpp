#include <fmt/core.h>

#include <cmath>

#include "tools/cli/flags/common_flags.hpp"
#include "tools/serve/access.hpp"
#include "tools/serve/transfer.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::cli {
namespace {

class Transfer : public Command {
 public:
  void declare(Flags& flags) override {
    flags.operand("URL", url_, "Of a 'tuner serve', such as https://tuner.example.org:8642");
    flags.option("--token-file", "FILE", token_file_,
                 "Holds the server's token (default: TUNER_TOKEN)");
    flags.option("--ca-file", "FILE", authority_,
                 "Trust these certificates, instead of the system's");
    filter.declare(flags);
    common.declare(flags);
  }

 protected:
  [[nodiscard]] service::Client connect() const {
    return {url_, service::take_token(token_file_), authority_};
  }

  void print(const service::Transferred& moved, const char* verb) const {
    if (common.json) {
      fmt::print("{}\n", dump({{"runs", moved.runs}, {"new_results", moved.new_results}}, 2));
    } else if (moved.runs == 0) {
      fmt::print("Nothing is new.\n");
    } else {
      fmt::print("{} {}, with {}.\n", verb, counted(moved.runs, "run"),
                 counted(moved.new_results, "new result"));
    }
  }

  SelectionFlags filter;
  CommonFlags common;

 private:
  std::string url_;
  Text token_file_;
  Text authority_;
};

class Push final : public Transfer {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"push", "Send a server the results that it lacks",
            "tuner push https://tuner.example.org:8642 --token-file token"};
  }

  int run() override {
    auto server = connect();
    print(service::push(common.context(), server, filter.selection(common.context())), "Pushed");
    return 0;
  }
};

class Pull final : public Transfer {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"pull", "Fetch from a server the results that this machine lacks",
            "tuner pull https://tuner.example.org:8642 --device 0 --verify"};
  }

  void declare(Flags& flags) override {
    Transfer::declare(flags);
    flags.toggle("--verify", verify_,
                 "Then check the winners for this machine's devices, as 'run' requires");
  }

  int run() override {
    auto server = connect();
    const auto moved = service::pull(common.context(), server, filter.selection(common.context()));
    print(moved, "Pulled");
    return moved.runs == 0 && !verify_ ? 0 : see_to_verification();
  }

 private:
  [[nodiscard]] int see_to_verification() const {
    const auto context = common.job_context();
    try {
      if (!service::has_results_to_verify(context)) return 0;
    } catch (const JobError&) {
      if (verify_) throw;
      return 0;  // the transfer needs no driver
    }
    if (!verify_) {
      log::info(
          "Some winners are for devices of this machine. 'tuner run' uses them once 'tuner "
          "verify --all' has checked them here.");
      return 0;
    }
    log::info("Verifying the winners for this machine's devices ...");
    const auto result =
        Subprocess({this_program, "verify", "--all", "--db=" + context.database.string()})
            .wait(HUGE_VAL, context.stop);
    fmt::print(common.json ? stderr : stdout, "{}", result.out);
    if (result.status != 0 && result.out.empty()) throw JobError(result.complaint());
    return result.status;
  }

  bool verify_ = false;
};

}  // namespace

std::unique_ptr<Command> push_command() { return std::make_unique<Push>(); }
std::unique_ptr<Command> pull_command() { return std::make_unique<Pull>(); }

}  // namespace tuner::cli
