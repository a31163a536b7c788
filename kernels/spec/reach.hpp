// What a kernel can do, as far as its text shows. All branches of the preprocessor count, so the
// answers err only on the side of "it may".
#pragma once

#include <set>
#include <string>

namespace tuner::kernels::spec {

class Reach {
 public:
  // The text is without comments, and has its includes put in; see ProgramText.
  Reach(const std::string& text, const std::string& options, const std::string& kernel_name);

  // A name, such as "barrier", by which its result may depend on the local size. Empty if none can.
  [[nodiscard]] std::string group_dependence() const;

  [[nodiscard]] bool has_atomics() const;
  [[nodiscard]] bool prints() const { return names_.contains("printf"); }

 private:
  std::set<std::string> names_;  // in the kernel, and in the functions and macros that it uses
  bool pastes_tokens_ = false;
};

}  // namespace tuner::kernels::spec
