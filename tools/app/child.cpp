#include "tools/app/child.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <sstream>

#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"
#include "tuner/process/interrupt.hpp"
#include "tuner/process/pool.hpp"

namespace tuner::cli {
namespace {

constexpr off_t most_output = 64'000'000;
constexpr int polite_priority = 10;

off_t size_of(const Descriptor& file) { return lseek(file.get(), 0, SEEK_CUR); }

std::string text_of(const Descriptor& file, off_t from = 0) {
  std::string text(static_cast<std::size_t>(std::max<off_t>(0, size_of(file) - from)), '\0');
  const auto count = pread(file.get(), text.data(), text.size(), from);
  text.resize(static_cast<std::size_t>(std::max<ssize_t>(0, count)));
  return text;
}

// Between fork and exec, where nothing may be allocated. It writes to `report` why it failed.
[[noreturn]] void start_child(char** words, const ChildOptions& options, pid_t parent,
                              const std::array<int, 3>& out_err_and_report) {
  const auto [out, err, report] = out_err_and_report;
  constexpr int kept = STDERR_FILENO + 1;
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  std::signal(SIGPIPE, SIG_DFL);
  if (options.gives_way) setpriority(PRIO_PROCESS, 0, polite_priority);
#ifndef TUNER_SANITIZE  // whose shadow memory would count
  if (options.memory_bytes) {
    const rlimit limit{*options.memory_bytes, *options.memory_bytes};
    setrlimit(RLIMIT_DATA, &limit);
  }
#endif
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(out, STDOUT_FILENO);
  dup2(err, STDERR_FILENO);
  dup3(report, kept, O_CLOEXEC);
  closefrom(kept + 1);
  execvp(words[0], words);
  const int error = errno;
  _exit(write(kept, &error, sizeof error) > 0 ? 1 : 2);
}

}  // namespace

std::string ChildResult::complaint() const {
  const std::string mark = "\ntuner: ";
  const auto place = ("\n" + err).rfind(mark);
  return place == std::string::npos ? "it ended with " + failure
                                    : trimmed(err.substr(place + mark.size() - 1));
}

Child::Child(Words arguments, const ChildOptions& options)
    : out_(memfd_create("out", MFD_CLOEXEC)), err_(memfd_create("err", MFD_CLOEXEC)) {
  catch_interrupts();
  std::vector<char*> words;
  for (auto& argument : arguments) words.push_back(argument.data());
  words.push_back(nullptr);
  std::array<int, 2> ends{-1, -1};
  const pid_t parent = getpid();
  pid_ = out_ && err_ && pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (pid_ == 0) start_child(words.data(), options, parent, {out_.get(), err_.get(), ends[1]});
  int error = errno;
  const Descriptor report(ends[0]);
  close(ends[1]);
  if (pid_ > 0 && TEMP_FAILURE_RETRY(read(report.get(), &error, sizeof error)) == 0) return;
  if (pid_ > 0) waitpid(pid_, nullptr, 0);
  throw InputError(fmt::format("cannot start '{}': {}", words[0], std::strerror(error)));
}

Child::~Child() {
  kill(-pid_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
}

// The leader stays a zombie, which keeps the group's number ours.
std::optional<ChildResult> Child::result() const {
  siginfo_t info{};
  waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT);
  if (info.si_pid == 0) return std::nullopt;
  ChildResult result{.out = text_of(out_), .err = text_of(err_)};
  if (info.si_code != CLD_EXITED) {
    result.failure = fmt::format("signal {} ({})", info.si_status, strsignal(info.si_status));
  } else {
    result.status = info.si_status;
    if (result.status != 0) result.failure = fmt::format("exit status {}", result.status);
  }
  return result;
}

void Child::ask_to_stop() const { kill(pid_, SIGTERM); }

Words Child::new_lines() {
  auto text = text_of(err_, heard_);
  text.resize(text.rfind('\n') + 1);
  heard_ += std::ssize(text);
  Words lines;
  std::istringstream in(text);
  for (std::string line; std::getline(in, line);) lines.push_back(line);
  return lines;
}

ChildResult Child::wait(double limit_s) const {
  for (const double began_s = uptime_s();; poll(nullptr, 0, 2)) {
    throw_if_interrupted();
    if (auto ended = result()) return std::move(*ended);
    if (std::max(size_of(out_), size_of(err_)) > most_output)
      return {.failure = "it prints without end"};
    if (uptime_s() - began_s > limit_s)
      return {true, fmt::format("no result within {:g} s", limit_s), "", text_of(err_)};
  }
}

}  // namespace tuner::cli
