#include "tools/cli/print/manual.hpp"

#include <fmt/core.h>

#include <sstream>

#include "configs/configs.hpp"
#include "kernels/catalogue.hpp"
#include "kernels/native/native_kernel.hpp"
#include "tools/app/suites/suite.hpp"
#include "tuner/core/text.hpp"

namespace tuner::cli {
namespace {

struct FlagHelp {
  std::string name;  // empty for an operand
  std::string placeholder;
  std::string help;
};

struct Listing final : Flags {
  explicit Listing(Command& command) {
    command.declare(*this);
    LogFlags().declare(*this);
  }

  void option(const std::string& name, const std::string& placeholder, Text& /*value*/,
              const std::string& help) override {
    if (!help.empty()) all.push_back({name, placeholder, help});
  }
  void toggle(const std::string& name, bool& /*value*/, const std::string& help) override {
    all.push_back({name, "", help});
  }
  void operand(const std::string& placeholder, std::string& /*value*/,
               const std::string& help) override {
    all.push_back({"", placeholder, help});
  }
  void operands(const std::string& placeholder, std::vector<std::string>& /*values*/,
                const std::string& help) override {
    all.push_back({"", placeholder, help});
  }
  void program(std::vector<std::string>& /*words*/, Need /*need*/) override {
    all.push_back({"", "-- PROGRAM", "The program and its arguments"});
  }

  std::vector<FlagHelp> all;
};

std::string in_roff(const std::string& text) {
  std::string escaped = "\\&";
  for (const char c : text) {
    if (c == '-' || c == '\\') escaped += '\\';
    escaped += c == '\'' ? "\\(aq" : std::string(1, c);
  }
  return escaped;
}

}  // namespace

std::string man_page(const Commands& commands) {
  std::string text;
  for (const auto& command : commands) {
    const auto [name, summary, example, logs_time] = command->help();
    text += fmt::format(".SS tuner {}\n{}.\n.PP\n.EX\n", name, in_roff(summary));
    std::istringstream lines(example);
    for (std::string line; std::getline(lines, line);) text += in_roff(trimmed(line)) + "\n";
    text += ".EE\n";
    for (const auto& [flag, placeholder, help] : Listing(*command).all) {
      text += fmt::format(".TP\n\\fB{}\\fR{}\\fI{}\\fR\n{}\n", in_roff(flag),
                          flag.empty() ? "" : " ", in_roff(placeholder), in_roff(help));
    }
  }
  return fill_in(embedded_config("tuner.1.in"), {{"VERSION", TUNER_VERSION}, {"COMMANDS", text}});
}

std::string bash_completion(const Commands& commands) {
  std::vector<std::string> names;
  std::string flags;
  for (const auto& command : commands) {
    names.push_back(command->help().name);
    flags += fmt::format("    {}) words='--help", names.back());
    for (const auto& listed : Listing(*command).all)
      flags += listed.name.empty() ? "" : " " + listed.name;
    flags += "' ;;\n";
  }
  std::vector<std::string> kernel_names{"all"};
  for (const auto* kernel : kernels::built_in_kernels()) kernel_names.push_back(kernel->name());
  return fill_in(embedded_config("completion.bash.in"),
                 {{"COMMANDS", join(names, " ")},
                  {"FLAGS", flags},
                  {"KERNELS", join(kernel_names, " ")},
                  {"ENGINES", join(kernels::native::choices("engine"), " ")},
                  {"DISTRIBUTIONS", join(kernels::native::choices("distribution"), " ")},
                  {"SUITES", join(app::bench::suite_names(), " ")}});
}

}  // namespace tuner::cli
