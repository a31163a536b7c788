#include "tools/cli/command.hpp"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <csignal>

#include "db/database.hpp"
#include "kernels/catalogue.hpp"
#include "kernels/clblast/library.hpp"
#include "tools/app/output_guard.hpp"
#include "tools/cli/flags/stock.hpp"
#include "tools/cli/print/manual.hpp"
#include "tools/cli/print/progress.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner::cli {

// Each is defined in the file of its name
std::unique_ptr<Command> tune_command();
std::unique_ptr<Command> trace_command();
std::unique_ptr<Command> run_command();
std::unique_ptr<Command> best_command();
std::unique_ptr<Command> verify_command();
std::unique_ptr<Command> export_command();
std::unique_ptr<Command> import_command();
std::unique_ptr<Command> compare_command();
std::unique_ptr<Command> runs_command();
std::unique_ptr<Command> show_command();
std::unique_ptr<Command> remove_command();
std::unique_ptr<Command> name_command();
std::unique_ptr<Command> sweep_command();
std::unique_ptr<Command> replay_command();
std::unique_ptr<Command> bench_command();
std::unique_ptr<Command> report_command();
std::unique_ptr<Command> serve_command();
std::unique_ptr<Command> push_command();
std::unique_ptr<Command> pull_command();
std::unique_ptr<Command> submit_command();
std::unique_ptr<Command> devices_command();
std::unique_ptr<Command> kernels_command();
std::unique_ptr<Command> space_command();
std::unique_ptr<Command> stock_command(const std::string& kernels);  // in tune.cpp

namespace {

constexpr std::array command_makers{
    tune_command,   trace_command,   run_command,     best_command,   compare_command,
    verify_command, export_command,  import_command,  runs_command,   show_command,
    remove_command, name_command,    sweep_command,   replay_command, bench_command,
#ifdef TUNER_SERVICE
    report_command, serve_command,   push_command,    pull_command,
#endif
    submit_command, devices_command, kernels_command, space_command};

constexpr int interrupted = 130;

// To follow the word in a message; empty if nothing is near.
std::string guess(const std::string& word, const std::vector<std::string>& choices) {
  if (kernels::known_kernel(word) != nullptr) return " (did you mean --kernel " + word + "?)";
  const auto typed = lower_case(word.substr(0, word.find('=')));
  const auto distance = [&](const std::string& choice) { return edit_distance(typed, choice); };
  const auto nearest = std::ranges::min_element(choices, {}, distance);
  if (nearest == choices.end() || distance(*nearest) > typed.size() / 3) return "";
  return " (did you mean " + *nearest + "?)";
}

class Parser final : public Flags {
 public:
  explicit Parser(const CommandHelp& help)
      : name_("tuner " + help.name), app_(help.summary + ".", name_) {
    app_.footer("Example:\n  " + help.example);
    app_.allow_extras();
    app_.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  }

  void option(const std::string& name, const std::string& placeholder, Text& value,
              const std::string& help) override {
    const auto store = [&value](const std::string& given) { value = given; };
    auto* added = app_.add_option_function<std::string>(name, store, help)->type_name(placeholder);
    if (help.empty()) added->group("");
    (help.empty() ? unlisted_names_ : names_).push_back(name);
    if (name == "--db") database_ = &value;
  }

  void heading(const std::string& title) override { app_.option_defaults()->group(title); }

  void toggle(const std::string& name, bool& value, const std::string& help) override {
    app_.add_flag_callback(name, [&value] { value = true; }, help);
    names_.push_back(name);
  }

  void operand(const std::string& placeholder, std::string& value,
               const std::string& help) override {
    app_.add_option(placeholder, value, help)->type_name("")->required();
  }

  void operands(const std::string& placeholder, std::vector<std::string>& values,
                const std::string& help) override {
    app_.add_option(placeholder, values, help)->type_name("")->take_all();
  }

  void program(std::vector<std::string>& words, Need need) override {
    program_ = &words;
    needs_program_ = need == Need::required;
    if (needs_program_)
      app_.add_option("PROGRAM", "The program and its arguments, after --")->type_name("");
  }

  // False if the user only asked for help. CLBlast's programs pass over what they do not know.
  bool parse(std::vector<std::string> arguments, bool as_clblast) {
    const bool has_program =
        program_ != nullptr && (needs_program_ || std::ranges::count(arguments, "--") > 0);
    if (has_program) take_program(arguments);
    for (auto word = arguments.begin(); word != arguments.end(); ++word) {
      *word = with_proper_dashes(*word);
      if (takes_value(*word) && word + 1 != arguments.end()) ++word;  // which stays as it is
    }
    std::ranges::reverse(arguments);
    try {
      app_.parse(arguments);
    } catch (const CLI::CallForHelp&) {
      fmt::print("{}", app_.help());
      return false;
    } catch (const CLI::ParseError& error) {
      throw InputError(fmt::format("{}; see '{} --help'", error.what(), name_));
    }
    if (const auto extras = app_.remaining(); !extras.empty() && as_clblast) {
      log::info("Note: ignoring '{}'.", join(extras, " "));
    } else if (!extras.empty()) {
      throw InputError(fmt::format("'{}' does not take '{}'{}; its flags are {}", name_,
                                   extras.front(), guess(extras.front(), names_), join(names_)));
    }
    if (has_program && program_->empty())
      throw InputError(fmt::format("the program is missing; write '{} … -- ./my_program'", name_));
    return true;
  }

  [[nodiscard]] std::filesystem::path database() const {
    if (database_ != nullptr && database_->has_value()) return **database_;
    return db::default_path();
  }

 private:
  [[nodiscard]] bool takes_value(const std::string& word) const {
    const auto* flag = word.starts_with('-') ? app_.get_option_no_throw(word) : nullptr;
    return flag != nullptr && flag->get_items_expected() > 0;
  }

  void take_program(std::vector<std::string>& arguments) const {
    auto word = arguments.begin();
    for (; word != arguments.end() && (word->starts_with('-') || !needs_program_) && *word != "--";
         ++word) {
      if (takes_value(with_proper_dashes(*word)) && word + 1 != arguments.end()) ++word;
    }
    program_->assign(word + (word != arguments.end() && *word == "--" ? 1 : 0), arguments.end());
    arguments.erase(word, arguments.end());
  }

  // CLBlast's tuners take every flag with one dash or two, and join words in three ways.
  [[nodiscard]] std::string with_proper_dashes(const std::string& argument) const {
    const auto flag = argument.substr(0, argument.find('='));
    const auto plain = [](std::string name) {
      std::erase_if(name, [](char c) { return c == '-' || c == '_'; });
      return name;
    };
    for (const auto& names : {names_, unlisted_names_, {"--help"}}) {
      for (const auto& name : names) {
        if (flag.starts_with('-') && plain(name) == plain(flag)) {
          return name + argument.substr(flag.size());
        }
      }
    }
    // "-novel" is an unknown flag, not a value for -n.
    const auto is_letter = [&](std::size_t i) {
      return i < flag.size() && std::isalpha(static_cast<unsigned char>(flag[i])) != 0;
    };
    return flag.starts_with('-') && is_letter(1) && is_letter(2) ? "-" + argument : argument;
  }

  std::string name_;
  CLI::App app_;
  std::vector<std::string> names_;
  std::vector<std::string> unlisted_names_;
  std::vector<std::string>* program_ = nullptr;
  bool needs_program_ = false;
  const Text* database_ = nullptr;
};

void print_commands() {
  fmt::print(
      "Finds the fastest correct parameters of an OpenCL or CUDA kernel.\n"
      "Usage: tuner COMMAND [OPTIONS]     (without a command: tune)\n\nCommands:\n");
  for (const auto make : command_makers) {
    fmt::print("  {:<9} {}\n", make()->help().name, make()->help().summary);
  }
  fmt::print(
      "\n'tuner COMMAND --help' lists a command's flags; 'tuner --version' the release.\n\n"
      "Example:\n  tuner --kernel xgemm --device 0\n");
}

void print_version() {
  const auto library = kernels::clblast::identify_library();
  fmt::print("tuner {}\nCLBlast {} (build ID {})\n", TUNER_VERSION, library.path, library.id);
}

// Removes the command's name from the arguments. The flags that all commands share may precede it.
std::unique_ptr<Command> take_command(std::vector<std::string>& arguments) {
  auto word = arguments.begin();
  while (arguments.end() - word > 1 &&
         (*word == "--json" || word->starts_with("--db") || word->starts_with("--log-"))) {
    word += *word != "--json" && word->find('=') == std::string::npos ? 2 : 1;
  }
  if (word == arguments.end() || word->starts_with('-')) return tune_command();
  std::vector<std::string> names;
  for (const auto make : command_makers) {
    auto command = make();
    names.push_back(command->help().name);
    if (names.back() != *word) continue;
    arguments.erase(word);
    return command;
  }
  throw InputError(fmt::format("unknown command '{}'{}; choose from {}", *word, guess(*word, names),
                               join(names)));
}

void start_log(const LogFlags& flags, bool with_time) {
  if (flags.file) app::require_output_file(*flags.file);
  log::configure(
      {log::parse_level(flags.level.value_or("info")),
       [=](log::Level level, const std::string& text) { print_log_line(level, text, with_time); },
       flags.file});
}

int run(Command& command, std::vector<std::string> arguments, bool as_clblast) {
  Parser parser(command.help());
  command.declare(parser);
  LogFlags log_flags;
  log_flags.declare(parser);
  command.tidy(arguments);
  // These come first, so that the command line overrules them.
  if (command.help().name == "tune" && !parser.parse(stock_arguments(), true)) return 0;
  if (!parser.parse(std::move(arguments), as_clblast)) return 0;
  const auto guard = app::guard_outputs(parser.database());
  start_log(log_flags, command.help().logs_time);
  return command.run();
}

int dispatch(const std::string& program, std::vector<std::string> arguments) {
  if (const auto kernels = stock_kernels(program))
    return run(*stock_command(*kernels), std::move(arguments), true);
  if (arguments.size() == 2 && arguments[0] == "help") arguments = {arguments[1], "--help"};
  if (arguments.empty() || arguments[0] == "--help" || arguments[0] == "-h" ||
      arguments[0] == "help") {
    print_commands();
    return arguments.empty() ? bad_usage : 0;
  }
  if (arguments[0] == "--version") {
    print_version();
    return 0;
  }
  if (arguments[0] == "--man-page" || arguments[0] == "--completion") {
    Commands commands;
    for (const auto make : command_makers) commands.push_back(make());
    fmt::print("{}", arguments[0] == "--man-page" ? man_page(commands) : bash_completion(commands));
    return 0;
  }
  const auto command = take_command(arguments);
  return run(*command, std::move(arguments), false);
}

int fail(const std::exception& error, int status) {
  log::error("{}", error.what());
  return status;
}

}  // namespace

void LogFlags::declare(Flags& flags) {
  flags.option("--log-level", "LEVEL", level, "debug, info (default), warning, error or off");
  flags.option("--log-file", "FILE", file, "Also append the log there, with times and levels");
}

int run_command_line(const std::string& program, std::vector<std::string> arguments) {
  start_log({}, false);
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file size is then an ordinary write error
  try {
    const int status = dispatch(program, std::move(arguments));
    if (std::fflush(stdout) != 0) throw JobError("cannot write to standard output");
    return status;
  } catch (const Interrupted&) {
    return fail(JobError("interrupted; all finished trials are stored"), interrupted);
  } catch (const InputError& error) {
    return fail(error, bad_usage);
  } catch (const std::exception& error) {
    return fail(error, job_failed);
  }
}

}  // namespace tuner::cli
