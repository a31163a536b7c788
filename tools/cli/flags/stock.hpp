// What makes a script for CLBlast's own tuners run with ours.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/cli/command.hpp"

namespace tuner::cli {

// The kernels, as a list for --kernel, that a program such as "/usr/bin/clblast_tuner_xgemv" tunes.
// Empty for any other kind of name. Throws InputError if there is no such stock program.
std::optional<std::string> stock_kernels(const std::string& program);

// The words of CLBLAST_ARGUMENTS.
std::vector<std::string> stock_arguments();

// The stock tuners' flags that have nothing to change here.
class IdleFlags {
 public:
  IdleFlags();
  void declare(Flags& flags);

  // Says so for those that were given.
  void report() const;

 private:
  struct Flag {
    std::string name;
    std::string reason;
    Text value;
  };
  std::vector<Flag> flags_;
};

}  // namespace tuner::cli
