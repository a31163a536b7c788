#include "tests/support/program.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <sstream>
#include <utility>

#include "tuner/core/files.hpp"

namespace tests {
namespace {

int reap(pid_t pid) {
  int status = 0;
  waitpid(pid, &status, 0);
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace

Program::Program(const Words& command, const Words& environment,
                 const std::function<void()>& prepare) {
  Words words{"/usr/bin/env"};
  words.insert(words.end(), environment.begin(), environment.end());
  words.insert(words.end(), command.begin(), command.end());
  std::vector<char*> argv;
  for (auto& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  const int out = open((streams_ / "out").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  const int err = open((streams_ / "err").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  pid_ = fork();
  if (pid_ == 0) {
    dup2(out, STDOUT_FILENO);
    dup2(err, STDERR_FILENO);
    if (prepare) prepare();
    execv(argv[0], argv.data());
    _exit(127);
  }
  close(out);
  close(err);
}

Program::~Program() {
  if (pid_ < 0) return;
  kill(pid_, SIGKILL);
  reap(pid_);
}

std::string Program::err_so_far() const { return tuner::read_file(streams_ / "err"); }

Outcome Program::wait() {
  const int status = reap(std::exchange(pid_, -1));
  return {status, tuner::read_file(streams_ / "out"), err_so_far()};
}

Words tuner_command(const std::string& line, const Words& more) {
  Words command{TUNER_PROGRAM};
  std::istringstream words(line);
  for (std::string word; words >> word;) command.push_back(word);
  command.insert(command.end(), more.begin(), more.end());
  return command;
}

Outcome run_tuner(const std::string& line, const Words& more, const Words& environment) {
  return Program(tuner_command(line, more), environment).wait();
}

int in_child(const std::function<int()>& body) {
  const pid_t pid = fork();
  if (pid != 0) return reap(pid);
  try {
    _exit(body());
  } catch (...) {
    _exit(125);
  }
}

std::vector<pid_t> children_of(pid_t parent) {
  std::vector<pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    std::string stat;
    std::getline(std::ifstream(entry.path() / "stat"), stat);
    const auto name_end = stat.rfind(") ");
    if (name_end == std::string::npos || entry.is_symlink()) continue;
    if (std::stoi(stat.substr(name_end + 4)) == parent) children.push_back(std::stoi(stat));
  }
  return children;
}

bool eventually(const std::function<bool()>& condition) {
  for (int i = 0; i < 18000; ++i) {
    if (condition()) return true;
    usleep(10'000);
  }
  return false;
}

}  // namespace tests
