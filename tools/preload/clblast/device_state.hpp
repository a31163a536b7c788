// The scopes of one device in one precision. Each is filled when a call first needs it.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "tools/preload/clblast/parameter_scope.hpp"

namespace tuner::preload {

class DeviceState {
 public:
  DeviceState(const Library& library, cl_device_id device, Target target, bool verbose);

  // Null for the library's own path. `alignment` is the least among the call's operands.
  const ParameterScope* choose(const Call& call, std::size_t alignment);
  [[nodiscard]] const Substitute* substitute_for(const Call& call) const;
  void yield(const std::string& table);

 private:
  struct Choice {
    const TablePlan* dispatch = nullptr;
    int set = TablePlan::own;
  };

  const ParameterScope* fastest_for(const Call& call);
  void begin();
  void adopt_override(ParameterScope& scope, const std::string& table) const;
  void index_tables();
  void keep(const std::string& name, std::string& why_kept) const;
  const ParameterScope* open(const Choice& choice);

  const Library& library_;
  cl_device_id device_;
  Target target_;
  bool verbose_;
  bool has_begun_ = false;
  std::set<std::string> overridden_;  // by the program

  std::optional<ParameterScope> winners_;
  std::map<Call, Choice> tuned_calls_;
  std::map<RoutineName, Choice> singles_;
  std::map<const Tables*, ParameterScope> sets_;
};

}  // namespace tuner::preload
