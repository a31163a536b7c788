// Turns the flags that were declared to it back into words, for a command that starts another.
#pragma once

#include "tools/cli/command.hpp"

namespace tuner::cli {

class FlagRecord final : public Flags {
 public:
  void option(const std::string& name, const std::string& /*placeholder*/, Text& value,
              const std::string& /*help*/) override {
    options_.emplace_back(name, &value);
  }
  void toggle(const std::string& name, bool& value, const std::string& /*help*/) override {
    toggles_.emplace_back(name, &value);
  }

  // No command that is started in this way has any of these.
  void operand(const std::string& /*placeholder*/, std::string& /*value*/,
               const std::string& /*help*/) override {}
  void operands(const std::string& /*placeholder*/, std::vector<std::string>& /*values*/,
                const std::string& /*help*/) override {}
  void program(std::vector<std::string>& /*words*/, Need /*need*/) override {}

  // With the values that they have now.
  [[nodiscard]] std::vector<std::string> words() const;

 private:
  std::vector<std::pair<std::string, Text*>> options_;
  std::vector<std::pair<std::string, bool*>> toggles_;
};

}  // namespace tuner::cli
