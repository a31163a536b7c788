// Runs another program, without a shell. The program and all that it has started end with this
// object, or with this process.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <latch>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "tuner/core/descriptor.hpp"
#include "tuner/core/stop_token.hpp"

namespace tuner {

using Words = std::vector<std::string>;

struct SubprocessOptions {
  enum class Streams {
    captured,
    merged,     // standard error is captured with standard output
    inherited,  // with all descriptors and the process group, as for a shell's command
  };

  Streams streams = Streams::captured;
  std::vector<int> descriptors;  // which the program gets as 3, 4 and so on
  std::optional<Words> environment;
  bool has_low_priority = false;
  std::optional<std::uint64_t> memory_bytes;
  std::function<void()> before_exec;  // runs in the child, so it may only make system calls
};

struct SubprocessResult {
  int status = 1;
  int signal = 0;       // that ended it, if one did
  std::string failure;  // how it ended, unless with status 0
  bool timed_out = false;
  std::string out;
  std::string err;

  // The message with which a command of ours failed.
  [[nodiscard]] std::string complaint() const;
};

class StartError : public InputError {
 public:
  StartError(const std::string& program, int error_number);
  int error_number;
};

class Subprocess {
 public:
  // Throws StartError.
  explicit Subprocess(Words arguments, const SubprocessOptions& options = {});
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  ~Subprocess();

  [[nodiscard]] pid_t pid() const { return pid_; }
  void signal_group(int signal) const;
  void ask_to_stop() const;

  [[nodiscard]] bool has_ended() const;
  [[nodiscard]] std::optional<SubprocessResult> result() const;  // once it has ended

  // Throws Interrupted.
  [[nodiscard]] SubprocessResult wait(double limit_s, StopToken stop = {}) const;

  Words new_lines();          // the whole lines of its standard error since the last call
  std::string take_output();  // its standard output since the last call, which frees the memory

 private:
  Descriptor out_;
  Descriptor err_;
  bool has_own_group_;
  pid_t pid_ = 0;
  off_t lines_read_to_ = 0;

  // The kernel kills a child when the thread that forked it ends, so each has a thread that stays.
  std::latch is_released_{1};
  std::jthread parent_thread_;
};

// The state letter of any process: 'R', 'S', 'T' (stopped), or 0 if there is no such process.
char process_state(pid_t pid);

}  // namespace tuner
