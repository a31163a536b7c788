#include "tools/app/programs/launch.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <system_error>

#include "tuner/core/error.hpp"

namespace tuner::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* preload_name = "libtuner-preload.so";
constexpr int not_runnable = 126;
constexpr int not_found = 127;
constexpr int by_signal = 128;

// Last, so that a sanitizer's runtime which the user preloads stays first.
void append(const char* variable, const std::string& item) {
  const char* before = std::getenv(variable);
  const bool is_empty = before == nullptr || *before == 0;
  setenv(variable, (is_empty ? item : before + (":" + item)).c_str(), 1);
}

}  // namespace

void arrange_preload() {
  const auto bin = fs::read_symlink("/proc/self/exe").parent_path();
  const auto library = bin.parent_path() / "lib" / preload_name;
  if (!fs::exists(library))
    throw JobError(library.string() + " is missing; it is built with the program");
  const bool has_space = library.string().find(' ') != std::string::npos;  // that parts LD_PRELOAD
  if (has_space) append("LD_LIBRARY_PATH", library.parent_path());
  append("LD_PRELOAD", has_space ? preload_name : library.c_str());

  // AddressSanitizer refuses to start behind any other library, lest that hide a function which it
  // must see. Ours hides none of those.
  append("ASAN_OPTIONS", "verify_asan_link_order=0");
}

void become(std::vector<std::string> program) {
  std::vector<char*> words;
  for (auto& word : program) words.push_back(word.data());
  words.push_back(nullptr);
  std::signal(SIGXFSZ, SIG_DFL);  // the one that this program ignores
  execvp(words[0], words.data());
  const int error = errno;
  fmt::print(stderr, "tuner: cannot run {}: {}\n", program[0], std::strerror(error));
  _exit(error == ENOENT ? not_found : not_runnable);
}

int supervise(const std::vector<std::string>& program) {
  sigset_t awaited;
  sigset_t before;
  sigfillset(&awaited);
  for (const int job_control : {SIGTSTP, SIGTTIN, SIGTTOU}) sigdelset(&awaited, job_control);
  sigprocmask(SIG_BLOCK, &awaited, &before);
  const auto on_child = std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, &before, nullptr);
    become(program);
  }
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t sent{};
    const int signal = sigwaitinfo(&awaited, &sent);
    // What the terminal sends has reached the program too.
    if (signal > 0 && signal != SIGCHLD && sent.si_code <= 0 && sent.si_pid != child)
      kill(child, signal);
  }
  return status;  // signals stay blocked, so that a second Ctrl-C cannot cost the results
}

bool could_not_start(int wait_status) {
  return WIFEXITED(wait_status) &&
         (WEXITSTATUS(wait_status) == not_runnable || WEXITSTATUS(wait_status) == not_found);
}

int end_like(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return WEXITSTATUS(wait_status);
  const int signal = WTERMSIG(wait_status);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::fflush(nullptr);
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
  return by_signal + signal;
}

}  // namespace tuner::cli
