// A worker as the operating system sees it: a program executed afresh (OpenCL does not survive a
// fork) in a process group of its own, which dies with its parent.
#pragma once

#include "tuner/process/protocol.hpp"
#include "tuner/process/subprocess.hpp"

namespace tuner {

struct WorkerCommand {
  std::vector<std::string> arguments;  // the first is the program's path
  std::string preload;                 // a shared library that replaces the linked one, or empty

  // They halve the cost of fresh memory, but would change the times of a processor's kernels.
  bool has_huge_pages = false;
};

struct Ending {
  std::string cause;
  bool from_outside = false;  // by a signal that no fault in the process raises
};

struct WorkerOutput {
  std::string gist;  // a compiler's first error, or else the last line
  std::string whole;
};

class WorkerProcess {
 public:
  explicit WorkerProcess(const WorkerCommand& command);  // throws JobError
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  Channel& channel() { return *channel_; }
  [[nodiscard]] int fd() const { return channel_->fd(); }

  void set_suspended(bool suspended);
  [[nodiscard]] bool suspended() const { return suspended_; }
  [[nodiscard]] bool stopped_from_outside() const;
  [[nodiscard]] std::int64_t resident_bytes() const;

  // Returns at once; destruction waits for the end, which a GPU driver can put off for a while.
  void kill() const;
  [[nodiscard]] bool has_ended() const { return process_->has_ended(); }

  // How it ended, once its channel has closed.
  [[nodiscard]] Ending ending() const;

  // What it has printed since the last call. That is also logged.
  WorkerOutput take_output();

 private:
  std::optional<Channel> channel_;
  std::optional<Subprocess> process_;
  bool suspended_ = false;
};

}  // namespace tuner
