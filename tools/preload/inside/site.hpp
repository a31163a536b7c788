// The compartments of one device in one precision. Each is filled when a call first needs it.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "tools/preload/inside/compartment.hpp"

namespace tuner::preload {

class Site {
 public:
  Site(const Library& library, cl_device_id device, Target target, bool verbose);

  // Null for the library's own path. `alignment` is the least among the call's operands.
  const Compartment* choose(const Call& call, std::size_t alignment);
  [[nodiscard]] const Substitute* substitute_for(const Call& call) const;
  void yield(const std::string& table);

 private:
  struct Choice {
    const LineupPlan* lineup = nullptr;
    int set = LineupPlan::own;
  };

  const Compartment* fastest_for(const Call& call);
  void begin();
  void adopt_override(Compartment& compartment, const std::string& table) const;
  void index_lineups();
  void keep(const std::string& name, std::string& why_kept) const;
  const Compartment* open(const Choice& choice);

  const Library& library_;
  cl_device_id device_;
  Target target_;
  bool verbose_;
  bool has_begun_ = false;
  std::set<std::string> overridden_;  // by the program

  std::optional<Compartment> winners_;
  std::map<Call, Choice> tuned_calls_;
  std::map<RoutineName, Choice> singles_;
  std::map<const Tables*, Compartment> sets_;
};

}  // namespace tuner::preload
