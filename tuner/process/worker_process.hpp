// A worker as the operating system sees it: a program executed afresh (OpenCL does not survive a
// fork) in a process group of its own, which dies with its parent.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tuner/process/protocol.hpp"

namespace tuner {

struct WorkerCommand {
  std::vector<std::string> arguments;  // the first is the program's path
  std::string preload;                 // a shared library that replaces the linked one, or empty
};

struct Ending {
  std::string cause;
  bool from_outside = false;  // by a signal that no fault in the process raises
};

class Process {
 public:
  // Call it from the main thread: the child dies when the calling thread ends.
  explicit Process(const WorkerCommand& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  Channel& channel() { return *channel_; }
  [[nodiscard]] int fd() const { return channel_->fd(); }

  void set_suspended(bool suspended);
  [[nodiscard]] bool suspended() const { return suspended_; }
  [[nodiscard]] bool stopped_from_outside() const;
  [[nodiscard]] std::int64_t resident_bytes() const;

  // Returns at once; destruction waits for the end, which a GPU driver can put off for a while.
  void kill() const;
  [[nodiscard]] bool has_ended() const;

  // How it ended, once its channel has closed.
  Ending ending();

  // The gist of what it has printed since the last call.
  std::string take_output();

 private:
  pid_t pid_ = -1;
  std::optional<Channel> channel_;
  Descriptor output_;
  bool suspended_ = false;
};

// The state letter of any process: 'R', 'S', 'T' (stopped), or 0 if there is no such process.
char process_state(pid_t pid);

}  // namespace tuner
