// Runs programs as a user would.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "tests/support/scratch.hpp"

namespace tests {

using Words = std::vector<std::string>;

struct Outcome {
  int status = 0;  // 128 plus the number of a fatal signal
  std::string out;
  std::string err;
};

class Program {
 public:
  // `environment` holds NAME=VALUE. `prepare` runs in the child.
  explicit Program(const Words& command, const Words& environment = {},
                   const std::function<void()>& prepare = {});
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] std::string err_so_far() const;
  Outcome wait();

 private:
  Scratch streams_;
  pid_t pid_ = -1;
};

// The tuner's path, the words of `line`, and `more`.
Words tuner_command(const std::string& line, const Words& more = {});
Outcome run_tuner(const std::string& line, const Words& more = {}, const Words& environment = {});

// Runs `body` in a child process, and returns its result.
int in_child(const std::function<int()>& body);

std::vector<pid_t> children_of(pid_t parent);

// Whether the condition came true within three minutes.
bool eventually(const std::function<bool()>& condition);

}  // namespace tests
