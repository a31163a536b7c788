#include "tuner/process/worker_process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>
#include <fstream>
#include <sstream>

#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner {
namespace {

// LD_PRELOAD cannot name a path with a space or a colon, but it can name a descriptor.
constexpr int preload_fd = worker_socket_fd + 1;

constexpr std::size_t longest_line = 300;

// Puts an item at the head of a list that is separated by colons.
void prepend(Words& environment, const std::string& name, const std::string& item) {
  const auto start = name + "=";
  const auto found =
      std::ranges::find_if(environment, [&](const auto& each) { return each.starts_with(start); });
  if (found == environment.end()) return environment.push_back(start + item);
  found->insert(start.size(), item + ":");
}

void forbid_core_dumps() {
  const rlimit none{0, 0};
  setrlimit(RLIMIT_CORE, &none);
}

}  // namespace

WorkerProcess::WorkerProcess(const WorkerCommand& command) try {
  std::array<int, 2> ends{-1, -1};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw StartError(command.arguments.front(), errno);
  channel_.emplace(Descriptor(ends[0]));
  const Descriptor far_end(ends[1]);
  SubprocessOptions options{.streams = SubprocessOptions::Streams::merged,
                            .descriptors = {far_end.get()},
                            .before_exec = forbid_core_dumps};
  Words environment;
  for (char** entry = environ; *entry != nullptr; ++entry) environment.emplace_back(*entry);
  if (command.has_huge_pages) prepend(environment, "GLIBC_TUNABLES", "glibc.malloc.hugetlb=1");
  Descriptor library;
  if (!command.preload.empty()) {
    library = Descriptor(open(command.preload.c_str(), O_RDONLY | O_CLOEXEC));
    if (!library) throw StartError(command.preload, errno);
    options.descriptors.push_back(library.get());
    prepend(environment, "LD_PRELOAD", fmt::format("/proc/self/fd/{}", preload_fd));
  }
  options.environment = std::move(environment);
  process_.emplace(command.arguments, options);
  log::debug("Worker {} has started.", process_->pid());
} catch (const StartError& error) {
  throw JobError(fmt::format("there is no worker: {}", error.what()));
}

WorkerProcess::~WorkerProcess() {
  take_output();
  log::debug("Worker {} has ended.", process_->pid());
}

void WorkerProcess::kill() const { process_->signal_group(SIGKILL); }

void WorkerProcess::set_suspended(bool suspended) {
  if (suspended != suspended_) process_->signal_group(suspended ? SIGSTOP : SIGCONT);
  suspended_ = suspended;
}

bool WorkerProcess::stopped_from_outside() const {
  return !suspended_ && process_state(process_->pid()) == 'T';
}

std::int64_t WorkerProcess::resident_bytes() const {
  std::int64_t size = 0;
  std::int64_t resident = 0;
  std::ifstream(fmt::format("/proc/{}/statm", process_->pid())) >> size >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

Ending WorkerProcess::ending() const {
  kill();  // changes nothing for one that is already on its way out
  const auto result = process_->wait(HUGE_VAL);
  const int signal = result.signal;
  if (signal == 0) return {fmt::format("the worker exited with status {}", result.status)};
  return {.cause = result.failure,
          .from_outside =
              signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP};
}

WorkerOutput WorkerProcess::take_output() {
  WorkerOutput output{.whole = trimmed(process_->take_output())};
  for (const auto& line : lines_of(output.whole)) {
    if (trimmed(line).empty()) continue;
    log::debug("Worker {}: {}", process_->pid(), line);
    if (output.gist.find("error:") == std::string::npos)
      output.gist = trimmed(line).substr(0, longest_line);
  }
  return output;
}

}  // namespace tuner
