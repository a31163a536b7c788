#include "tools/cli/bench/child.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "tuner/error.hpp"
#include "tuner/files.hpp"
#include "tuner/worker/interrupt.hpp"
#include "tuner/worker/pool.hpp"

namespace tuner::cli::bench {
namespace {

constexpr off_t most_output = 64'000'000;

class Stream {
 public:
  [[nodiscard]] int fd() const { return file_.get(); }
  [[nodiscard]] bool overflows() const { return lseek(fd(), 0, SEEK_CUR) > most_output; }
  [[nodiscard]] std::string text() const {
    return read_file(fmt::format("/proc/self/fd/{}", fd()));
  }

 private:
  Descriptor file_{memfd_create("client", MFD_CLOEXEC)};
};

class ProcessGroup {
 public:
  ProcessGroup(std::vector<std::string> arguments, const Stream& out, const Stream& err) {
    std::vector<char*> words;
    for (auto& argument : arguments) words.push_back(argument.data());
    words.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, out.fd(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, err.fd(), STDERR_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    const int error = posix_spawnp(&pid_, words[0], &actions, &attributes, words.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    if (error != 0)
      throw InputError(fmt::format("cannot start '{}': {}", words[0], std::strerror(error)));
  }

  ProcessGroup(const ProcessGroup&) = delete;
  ProcessGroup& operator=(const ProcessGroup&) = delete;

  ~ProcessGroup() {
    kill(-pid_, SIGKILL);
    while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  // The leader stays a zombie, which keeps the group's number ours.
  [[nodiscard]] std::optional<std::string> ending() const {
    siginfo_t info{};
    waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT);
    if (info.si_pid == 0) return std::nullopt;
    if (info.si_code != CLD_EXITED)
      return fmt::format("signal {} ({})", info.si_status, strsignal(info.si_status));
    return info.si_status == 0 ? "" : fmt::format("exit status {}", info.si_status);
  }

 private:
  pid_t pid_ = 0;
};

}  // namespace

ChildResult run_child(std::vector<std::string> arguments, double limit_s) {
  catch_interrupts();
  const Stream out;
  const Stream err;
  const ProcessGroup group(std::move(arguments), out, err);
  for (const double began_s = uptime_s();; poll(nullptr, 0, 2)) {
    throw_if_interrupted();
    if (const auto ending = group.ending()) return {false, *ending, out.text(), err.text()};
    if (out.overflows() || err.overflows()) return {.failure = "it prints without end"};
    if (uptime_s() - began_s > limit_s)
      return {true, fmt::format("no result within {:g} s (--case-limit)", limit_s), "", err.text()};
  }
}

}  // namespace tuner::cli::bench
