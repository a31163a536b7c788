#include "tools/preload/clblast/applier.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "tools/preload/clblast/messages.hpp"

namespace tuner::preload {
namespace {

// What sets this identity apart from the nearest that has results.
std::string difference(const std::vector<Target>& targets, const Identity& here) {
  std::string nearest = "nothing is tuned for " + here.name;
  for (const auto& target : targets) {
    const auto& tuned = target.identity;
    if (tuned.name != here.name || tuned.place != here.place) continue;
    const bool has_driver = tuned.driver == here.driver && tuned.platform == here.platform &&
                            tuned.platform_version == here.platform_version;
    const char* other =
        tuned.library != here.library ? "another CLBlast library" : "other CLBLAST_BUILD_OPTIONS";
    nearest = fmt::format("the results for {} are from {} ('tuner verify --all' checks them anew)",
                          here.name, has_driver ? other : "another driver");
    if (has_driver) break;
  }
  return nearest;
}

}  // namespace

Applier::Choice Applier::choose(const Library& library, cl_device_id device, const Call& call,
                                std::size_t alignment) {
  const std::scoped_lock lock(mutex_);
  auto& here = state_of(library, device, call.precision);
  return {here.choose(call, alignment), here.native_call(call), here.is_tuned()};
}

void Applier::note_override(const Library& library, cl_device_id device, int precision,
                            const std::string& table) {
  const std::scoped_lock lock(mutex_);
  state_of(library, device, precision).note_override(table);
}

DeviceState& Applier::state_of(const Library& library, cl_device_id device, int precision) {
  if (const auto known = states_.find({device, precision}); known != states_.end())
    return known->second;
  Target target{library.identify(device), precision};
  bool is_known = false;
  for (const auto& planned : plan_.targets) {
    if (planned.identity != target.identity) continue;
    is_known = true;
    if (planned.precision == precision) target = planned;
  }
  if (!is_known) report_untuned_device(target.identity, precision);
  return states_.try_emplace({device, precision}, library, device, std::move(target), plan_.verbose)
      .first->second;
}

void Applier::report_untuned_device(const Identity& identity, int precision) const {
  complain(difference(plan_.targets, identity));
  if (!plan_.verbose) return;
  std::set<std::string> names;
  for (const auto& target : plan_.targets) {
    if (target.precision != precision) continue;
    for (const auto& result : target.results) names.insert(result.name);
  }
  for (const auto& name : names) tell_of(name, identity.name, precision, "it is not verified here");
}

}  // namespace tuner::preload
