// Runs another program, without a shell. Whatever it has started ends with it, and it ends with the
// thread that started it.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tuner/core/descriptor.hpp"

namespace tuner::cli {

using Words = std::vector<std::string>;

// This path holds even if the program is replaced or deleted while it runs.
inline constexpr const char* this_program = "/proc/self/exe";

struct ChildOptions {
  bool gives_way = false;  // to other processes
  std::optional<std::uint64_t> memory_bytes;
};

struct ChildResult {
  bool timed_out = false;
  std::string failure;  // how it ended, unless with status 0
  std::string out;
  std::string err;
  int status = 1;

  // The message with which a command of ours failed.
  [[nodiscard]] std::string complaint() const;
};

class Child {
 public:
  // Throws InputError if it cannot be started.
  explicit Child(Words arguments, const ChildOptions& options = {});
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  [[nodiscard]] std::optional<ChildResult> result() const;  // once it has ended
  void ask_to_stop() const;

  // The whole lines of its standard error since the last call.
  Words new_lines();

  // Throws Interrupted.
  [[nodiscard]] ChildResult wait(double limit_s) const;

 private:
  Descriptor out_;
  Descriptor err_;
  pid_t pid_ = 0;
  off_t heard_ = 0;
};

}  // namespace tuner::cli
