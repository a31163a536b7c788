#include "tools/app/workload/workload_groups.hpp"

#include <algorithm>

#include "tuner/core/text.hpp"

namespace tuner::app {
namespace {

namespace calls = kernels::calls;

// Every worker holds the data of all calls, and `run` carries them in the environment.
constexpr std::size_t most_calls = 256;
constexpr double usual_most_bytes = 2e9;
constexpr double most_of_device_memory = 0.5;

std::string obstacle_on(const Device& device, const WorkloadCall& call, bool takes_any_device) {
  if (!takes_any_device && !call.device.empty() && call.device != device.name)
    return "it ran on " + call.device;
  if (!call.obstacle.empty()) return call.obstacle;
  if (const auto missing = device.missing_extension(call.precision); !missing.empty())
    return "the device lacks " + missing;
  const double largest =
      calls::extent_of(call.shape).largest * static_cast<double>(element_bytes(call.precision));
  const bool fits = largest < static_cast<double>(device.max_allocation) &&
                    calls::bytes_of(call.shape, call.precision) <
                        most_of_device_memory * static_cast<double>(device.global_memory);
  return fits ? "" : "it is too large for the device's memory";
}

// The name depends on the shapes alone, so a file with other counts builds on the same trials.
void name_group(calls::FamilyCalls& group) {
  std::vector<std::string> texts;
  for (const auto& call : group.domain.shapes) texts.push_back(to_text(call.shape));
  std::ranges::sort(texts);
  group.problem.arguments["calls"] = fingerprint(join(texts, "\n"));
}

void fill(calls::FamilyCalls& group, const Device& device, std::vector<WorkloadCall> members,
          std::vector<WorkloadCall>& left_alone) {
  if (group.domain.has_counts) {
    std::ranges::stable_sort(members, std::greater(), [](const WorkloadCall& call) {
      constexpr double launch_operations = 1e6;  // that a device could do while a call starts
      return call.count * (calls::extent_of(call.shape).operations + launch_operations);
    });
  }
  const double most_bytes =
      std::min(usual_most_bytes, most_of_device_memory * static_cast<double>(device.global_memory));
  double bytes = 0;
  for (auto& call : members) {
    const double more = calls::bytes_of(call.shape, call.precision);
    if (const auto same = std::ranges::find(group.domain.shapes, call.shape, &WeightedShape::shape);
        same != group.domain.shapes.end()) {
      same->weight += call.count;
    } else if (group.domain.shapes.empty() ||
               (group.domain.shapes.size() < most_calls && bytes + more <= most_bytes)) {
      bytes += more;
      group.domain.shapes.push_back({call.shape, call.count});
    } else {
      call.obstacle =
          "weightier calls have taken the room of one run; tune these from a file of their own";
      left_alone.push_back(std::move(call));
    }
  }
  name_group(group);
}

}  // namespace

GroupedCalls group_calls(const WorkloadFile& file, const Device& device, bool takes_any_device) {
  GroupedCalls grouped;
  std::map<std::pair<std::string, Precision>, std::vector<WorkloadCall>> members;
  for (auto call : file.calls) {
    call.obstacle = obstacle_on(device, call, takes_any_device);
    (call.obstacle.empty() ? members[{calls::form_of(call.shape).family, call.precision}]
                           : grouped.left_alone)
        .push_back(call);
  }
  for (const auto& family : calls::families()) {
    for (const auto precision : all_precisions) {
      const auto found = members.find({family.name, precision});
      if (found == members.end()) continue;
      calls::FamilyCalls group{{calls::problem_name, precision, {{"family", family.name}}},
                               {.shapes = {}, .has_counts = file.has_counts}};
      fill(group, device, std::move(found->second), grouped.left_alone);
      grouped.groups.push_back(std::move(group));
    }
  }
  return grouped;
}

}  // namespace tuner::app
