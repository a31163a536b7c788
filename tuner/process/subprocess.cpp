#include "tuner/process/subprocess.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <fstream>
#include <future>
#include <sstream>

#include "tuner/core/clock.hpp"
#include "tuner/core/text.hpp"

namespace tuner {
namespace {

using Streams = SubprocessOptions::Streams;

constexpr off_t most_output = 64'000'000;
constexpr int low_priority = 10;

Descriptor capture_file() {
  Descriptor file(memfd_create("output", MFD_CLOEXEC));
  fcntl(file.get(), F_SETFL, O_APPEND);
  return file;
}

off_t size_of(const Descriptor& file) { return lseek(file.get(), 0, SEEK_END); }

std::string text_of(const Descriptor& file, off_t from = 0) {
  const auto size = std::clamp<off_t>(size_of(file) - from, 0, 2 * most_output);
  std::string text(static_cast<std::size_t>(size), '\0');
  const auto count = pread(file.get(), text.data(), text.size(), from);
  text.resize(static_cast<std::size_t>(std::max<ssize_t>(0, count)));
  return text;
}

std::vector<char*> pointers_to(Words& words) {
  std::vector<char*> pointers;
  for (auto& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Makes these the descriptors 0, 1, 2 and so on, and closes all others.
void keep_only(std::vector<int>& descriptors) {
  const auto count = static_cast<int>(descriptors.size());
  for (auto& each : descriptors) each = fcntl(each, F_DUPFD, count);
  for (int i = 0; i < count; ++i) dup2(descriptors[static_cast<std::size_t>(i)], i);
  closefrom(count);
}

// Between fork and exec, where nothing may be allocated. The last of the descriptors is the pipe
// through which it tells why it failed.
[[noreturn]] void become_child(char** words, char** environment, const SubprocessOptions& options,
                               pid_t parent, std::vector<int>& descriptors) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  int report = descriptors.back();
  if (options.streams != Streams::inherited) {
    setpgid(0, 0);
    std::signal(SIGPIPE, SIG_DFL);
    keep_only(descriptors);
    report = static_cast<int>(descriptors.size()) - 1;
    fcntl(report, F_SETFD, FD_CLOEXEC);
  }
  if (options.has_low_priority) setpriority(PRIO_PROCESS, 0, low_priority);
#ifndef TUNER_SANITIZE  // whose shadow memory would count
  if (options.memory_bytes) {
    const rlimit limit{*options.memory_bytes, *options.memory_bytes};
    setrlimit(RLIMIT_DATA, &limit);
  }
#endif
  if (options.before_exec) options.before_exec();
  execvpe(words[0], words, environment);
  const int error = errno;
  _exit(write(report, &error, sizeof error) > 0 ? 1 : 2);
}

}  // namespace

std::string SubprocessResult::complaint() const {
  const std::string mark = "\ntuner: ";
  const auto place = ("\n" + err).rfind(mark);
  return place == std::string::npos ? "it ended with " + failure
                                    : trimmed(err.substr(place + mark.size() - 1));
}

StartError::StartError(const std::string& program, int error_number)
    : InputError(fmt::format("cannot run '{}': {}", program, std::strerror(error_number))),
      error_number(error_number) {}

Subprocess::Subprocess(Words arguments, const SubprocessOptions& options)
    : out_(capture_file()),
      err_(capture_file()),
      has_own_group_(options.streams != Streams::inherited) {
  const Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  std::array<int, 2> ends{-1, -1};
  if (!out_ || !err_ || !nothing || pipe2(ends.data(), O_CLOEXEC) != 0)
    throw StartError(arguments.at(0), errno);
  const Descriptor report(ends[0]);
  std::vector descriptors{nothing.get(), out_.get(),
                          (options.streams == Streams::merged ? out_ : err_).get()};
  descriptors.insert(descriptors.end(), options.descriptors.begin(), options.descriptors.end());
  descriptors.push_back(ends[1]);
  auto variables = options.environment.value_or(Words());
  auto words = pointers_to(arguments);
  auto environment = pointers_to(variables);

  std::promise<pid_t> promise;
  auto forked = promise.get_future();
  parent_thread_ = std::jthread([&, promise = std::move(promise), parent = getpid()]() mutable {
    const pid_t pid = fork();
    if (pid == 0)
      become_child(words.data(), options.environment ? environment.data() : environ, options,
                   parent, descriptors);
    promise.set_value(pid > 0 ? pid : -errno);
    is_released_.wait();
  });
  pid_ = forked.get();
  close(ends[1]);
  int error = -pid_;
  if (pid_ > 0 && TEMP_FAILURE_RETRY(read(report.get(), &error, sizeof error)) == 0) return;
  if (pid_ > 0) TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
  is_released_.count_down();
  throw StartError(words[0], error);
}

Subprocess::~Subprocess() {
  signal_group(SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
  is_released_.count_down();
}

void Subprocess::signal_group(int signal) const { kill(has_own_group_ ? -pid_ : pid_, signal); }

void Subprocess::ask_to_stop() const { kill(pid_, SIGTERM); }

// It is left a zombie, which keeps its number and its group's from being used again.
bool Subprocess::has_ended() const {
  siginfo_t info{};
  return waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT) < 0 ||
         info.si_pid != 0;
}

std::optional<SubprocessResult> Subprocess::result() const {
  if (!has_ended()) return std::nullopt;
  siginfo_t info{};
  waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT);
  SubprocessResult result{.out = text_of(out_), .err = text_of(err_)};
  if (info.si_code != CLD_EXITED) {
    result.signal = info.si_status;
    result.failure = fmt::format("signal {} ({})", info.si_status, strsignal(info.si_status));
  } else {
    result.status = info.si_status;
    if (result.status != 0) result.failure = fmt::format("exit status {}", result.status);
  }
  return result;
}

SubprocessResult Subprocess::wait(double limit_s, StopToken stop) const {
  for (const double began_s = uptime_s();; poll(nullptr, 0, 2)) {
    stop.throw_if_requested();
    if (auto ended = result()) return std::move(*ended);
    if (std::max(size_of(out_), size_of(err_)) > most_output)
      return {.failure = "it prints without end"};
    if (uptime_s() - began_s > limit_s) {
      return {.failure = fmt::format("no result within {:g} s", limit_s),
              .timed_out = true,
              .err = text_of(err_)};
    }
  }
}

Words Subprocess::new_lines() {
  auto text = text_of(err_, lines_read_to_);
  text.resize(text.rfind('\n') + 1);
  lines_read_to_ += std::ssize(text);
  Words lines;
  std::istringstream in(text);
  for (std::string line; std::getline(in, line);) lines.push_back(line);
  return lines;
}

std::string Subprocess::take_output() {
  auto text = text_of(out_);
  return ftruncate(out_.get(), 0) == 0 ? std::move(text) : "";
}

char process_state(pid_t pid) {
  std::string stat;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", pid)), stat);
  const auto name_end = stat.rfind(") ");
  return name_end == std::string::npos ? '\0' : stat[name_end + 2];
}

}  // namespace tuner
