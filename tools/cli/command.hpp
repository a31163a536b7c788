// A command declares its flags as text and reads them itself (see values.hpp), so that its errors
// can name the valid choices, and so that only one file has to compile the option parser.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tools/app/values.hpp"
#include "tuner/core/error.hpp"

namespace tuner::cli {

// Exit statuses.
inline constexpr int job_failed = 1;
inline constexpr int bad_usage = InputError::exit_status;

using app::Text;

// A flag without help is left out of --help.
class Flags {
 public:
  virtual ~Flags() = default;
  virtual void option(const std::string& name, const std::string& placeholder, Text& value,
                      const std::string& help) = 0;
  virtual void toggle(const std::string& name, bool& value, const std::string& help) = 0;
  virtual void operand(const std::string& placeholder, std::string& value,
                       const std::string& help) = 0;
  virtual void operands(const std::string& placeholder, std::vector<std::string>& values,
                        const std::string& help) = 0;

  // In --help, of the flags that follow.
  virtual void heading(const std::string& /*title*/) {}

  // A program and its arguments: all after "--", or if it is required from the first word that is
  // no flag's.
  enum class Need { required, optional };
  virtual void program(std::vector<std::string>& words, Need need) = 0;
};

struct CommandHelp {
  std::string name;
  std::string summary;
  std::string example;
  bool logs_time = false;  // on standard error too
};

class Command {
 public:
  virtual ~Command() = default;
  [[nodiscard]] virtual CommandHelp help() const = 0;
  virtual void declare(Flags& flags) = 0;
  virtual void tidy(std::vector<std::string>& /*arguments*/) const {}  // before they are parsed

  // Returns the exit status, or throws one of tuner/core/error.hpp.
  virtual int run() = 0;
};

// Every command has these.
struct LogFlags {
  Text level;
  Text file;

  void declare(Flags& flags);
};

// Parses the arguments, runs the command and reports its errors.
int run_command_line(const std::string& program, std::vector<std::string> arguments);

}  // namespace tuner::cli
