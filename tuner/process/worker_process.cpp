#include "tuner/process/worker_process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <fstream>
#include <sstream>
#include <system_error>

#include "tuner/core/text.hpp"

namespace tuner {
namespace {

// LD_PRELOAD cannot name a path with a space or a colon, but it can name a descriptor.
constexpr int preload_fd = worker_socket_fd + 1;
constexpr int first_spare_fd = preload_fd + 1;

constexpr std::size_t most_output_read = 1U << 16U;
constexpr std::size_t longest_gist = 300;

// Moves a new descriptor out of the range that the child fills.
Descriptor spare(int fd, const char* what) {
  const Descriptor original(fd);
  Descriptor moved(fd < 0 ? fd : fcntl(fd, F_DUPFD_CLOEXEC, first_spare_fd));
  if (!moved) throw std::system_error(errno, std::generic_category(), what);
  return moved;
}

std::vector<std::string> environment(bool with_preload) {
  std::vector<std::string> variables;
  std::string preload = with_preload ? fmt::format("/proc/self/fd/{}", preload_fd) : "";
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string variable = *entry;
    if (variable.starts_with("LD_PRELOAD=")) {
      preload += ":" + variable.substr(variable.find('=') + 1);
    } else {
      variables.push_back(variable);
    }
  }
  if (!preload.empty()) variables.push_back("LD_PRELOAD=" + preload);
  return variables;
}

std::vector<char*> pointers(std::vector<std::string>& strings) {
  std::vector<char*> list;
  list.reserve(strings.size() + 1);
  for (auto& string : strings) list.push_back(string.data());
  list.push_back(nullptr);
  return list;
}

}  // namespace

Process::Process(const WorkerCommand& command)
    : output_(spare(memfd_create("worker-output", MFD_CLOEXEC), "cannot start a worker")) {
  fcntl(output_.get(), F_SETFL, O_APPEND);
  std::array<int, 2> ends{-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  channel_.emplace(spare(ends[0], "cannot start a worker"));
  const auto far_end = spare(ends[1], "cannot start a worker");
  const auto library =
      command.preload.empty()
          ? Descriptor()
          : spare(open(command.preload.c_str(), O_RDONLY | O_CLOEXEC), command.preload.c_str());

  auto arguments = command.arguments;
  auto variables = environment(static_cast<bool>(library));
  const auto argv = pointers(arguments);
  const auto envp = pointers(variables);
  const pid_t parent = getpid();

  pid_ = fork();
  if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start a worker");
  if (pid_ == 0) {  // the parent has threads: only system calls from here on
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const rlimit no_core_dumps{0, 0};
    setrlimit(RLIMIT_CORE, &no_core_dumps);
    dup2(output_.get(), STDOUT_FILENO);
    dup2(output_.get(), STDERR_FILENO);
    dup2(far_end.get(), worker_socket_fd);
    if (library) dup2(library.get(), preload_fd);
    if (getppid() == parent) execve(argv[0], argv.data(), envp.data());
    _exit(127);
  }
  setpgid(pid_, pid_);
}

Process::~Process() {
  kill();
  while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void Process::kill() const { ::kill(-pid_, SIGKILL); }

bool Process::has_ended() const {
  siginfo_t info{};
  const int result = waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT);
  return result < 0 || info.si_pid != 0;
}

void Process::set_suspended(bool suspended) {
  if (suspended != suspended_) ::kill(-pid_, suspended ? SIGSTOP : SIGCONT);
  suspended_ = suspended;
}

bool Process::stopped_from_outside() const { return !suspended_ && process_state(pid_) == 'T'; }

std::int64_t Process::resident_bytes() const {
  std::int64_t size = 0;
  std::int64_t resident = 0;
  std::ifstream(fmt::format("/proc/{}/statm", pid_)) >> size >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

Ending Process::ending() {
  kill();  // changes nothing for one that is already on its way out
  siginfo_t info{};
  while (waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOWAIT) < 0 && errno == EINTR) {
  }
  const int code = info.si_status;
  if (info.si_code == CLD_EXITED) return {fmt::format("the worker exited with status {}", code)};
  return {.cause = fmt::format("signal {} ({})", code, strsignal(code)),
          .from_outside = code == SIGKILL || code == SIGTERM || code == SIGINT || code == SIGHUP};
}

std::string Process::take_output() {
  std::string text(most_output_read, '\0');
  const auto count = pread(output_.get(), text.data(), text.size(), 0);
  if (count <= 0 || ftruncate(output_.get(), 0) != 0) return {};
  text.resize(static_cast<std::size_t>(count));

  // A compiler's first error, or else the last words.
  std::string gist;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (!trimmed(line).empty()) gist = trimmed(line);
    if (line.find("error:") != std::string::npos) break;
  }
  return gist.substr(0, longest_gist);
}

char process_state(pid_t pid) {
  std::string stat;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", pid)), stat);
  const auto name_end = stat.rfind(") ");
  return name_end == std::string::npos ? '\0' : stat[name_end + 2];
}

}  // namespace tuner
