// The scopes of one device in one precision. Each is filled when a call first needs it.
#pragma once

#include <map>
#include <set>

#include "tools/preload/clblast/native_calls.hpp"
#include "tools/preload/clblast/parameter_scope.hpp"

namespace tuner::preload {

class DeviceState {
 public:
  DeviceState(const Library& library, cl_device_id device, Target target, bool verbose);

  // Null for the default parameters. `alignment` is the least among the call's operands.
  const ParameterScope* choose(const Call& call, std::size_t alignment);
  std::shared_ptr<const NativeCall> native_call(const Call& call);  // null for CLBlast
  [[nodiscard]] bool is_tuned() const { return !target_.groups.empty(); }
  void note_override(const std::string& table);

 private:
  const ParameterScope* open(const Tables& tables);
  void begin();
  void adopt_override(ParameterScope& scope, const std::string& table) const;

  const Library& library_;
  cl_device_id device_;
  Target target_;
  bool verbose_;
  bool has_begun_ = false;
  std::set<std::string> overridden_;  // by the program
  NativeCalls native_calls_;
  std::map<Tables, ParameterScope> scopes_;
  std::map<std::pair<Call, std::size_t>, const ParameterScope*> chosen_;  // with the alignment
};

}  // namespace tuner::preload
