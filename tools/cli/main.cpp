#include "kernels/catalogue.hpp"
#include "tools/app/context.hpp"
#include "tools/cli/command.hpp"

int main(int count, char** words) {
  std::vector<std::string> arguments(words + 1, words + count);
  if (arguments == std::vector<std::string>{tuner::app::worker_flag}) {
    tuner::serve(tuner::kernels::worker_services());
  }
  return tuner::cli::run_command_line(words[0], std::move(arguments));
}
