#include "tools/cli/commands/all_devices.hpp"

#include <fmt/core.h>
#include <poll.h>

#include <algorithm>
#include <list>

#include "tuner/core/error.hpp"
#include "tuner/core/json.hpp"
#include "tuner/process/interrupt.hpp"
#include "tuner/process/resources.hpp"

namespace tuner::cli {
namespace {

constexpr int tick_ms = 20;

Words command_for(TuneFlags flags, const Device& device, const std::vector<Device>& devices) {
  int part = 0;
  int parts = 0;
  for (const auto& other : devices) {
    if (other.model() != device.model() || other.driver != device.driver) continue;
    ++parts;
    part += other.index < device.index ? 1 : 0;
  }
  if (!flags.workload.file) flags.search = flags.search.for_part(part, parts);
  flags.search.limit_jobs(
      std::max(1, available_resources().cores / static_cast<int>(devices.size())));
  flags.device.point_at(device);
  if (flags.output && devices.size() > 1) *flags.output += fmt::format("/device-{}", device.index);
  auto words = flags.words();
  words.insert(words.begin(), this_program);
  return words;
}

class Team {
 public:
  Team(const TuneFlags& flags, const std::vector<Device>& devices) : devices_(devices) {
    // The others' compiles would disturb a processor's timings.
    const bool has_cpu = std::ranges::any_of(devices, &Device::is_cpu);
    for (const auto& device : devices) {
      children_.emplace_back(command_for(flags, device, devices),
                             ChildOptions{.gives_way = has_cpu && !device.is_cpu()});
    }
  }

  std::vector<ChildResult> wait() {
    try {
      while (!has_ended()) throw_if_interrupted();
    } catch (const Interrupted&) {
      for (const auto& child : children_) child.ask_to_stop();
      constexpr int patience_ms = 5000;
      for (int waited_ms = 0; waited_ms < patience_ms && !has_ended();) waited_ms += tick_ms;
      throw;
    }
    std::vector<ChildResult> results;
    for (const auto& child : children_) results.push_back(child.result().value());
    return results;
  }

 private:
  // Waits a moment, and passes their progress on.
  bool has_ended() {
    poll(nullptr, 0, tick_ms);
    const bool ended = std::ranges::all_of(
        children_, [](const Child& child) { return child.result().has_value(); });
    auto device = devices_.begin();
    for (auto& child : children_) {
      for (const auto& line : child.new_lines())
        std::fputs(fmt::format("[{}] {}\n", device->index, line).c_str(), stderr);
      ++device;
    }
    return ended;
  }

  const std::vector<Device>& devices_;
  std::list<Child> children_;
};

void print_json(const std::vector<Device>& devices, const std::vector<ChildResult>& results) {
  auto list = Json::array();
  for (std::size_t i = 0; i < devices.size(); ++i) {
    auto entries = Json::parse(results[i].out, nullptr, /*allow_exceptions=*/false);
    if (entries.is_discarded() && results[i].status == 0) continue;
    if (entries.is_discarded())
      entries = {{"device", devices[i].name}, {"best", nullptr}, {"error", results[i].complaint()}};
    for (auto& entry : entries.is_array() ? entries : Json::array({entries})) {
      entry["architecture"] = devices[i].architecture();
      entry["device_index"] = devices[i].index;
      list.push_back(std::move(entry));
    }
  }
  fmt::print("{}\n", dump(list, 2));
}

}  // namespace

int tune_all_devices(const TuneFlags& flags) {
  const auto devices = flags.device.all();
  const auto results = Team(flags, devices).wait();
  if (flags.common.json) print_json(devices, results);
  for (std::size_t i = 0; !flags.common.json && i < devices.size(); ++i) {
    fmt::print(
        "{}== Device {}: {}\n\n{}", i > 0 ? "\n" : "", devices[i].index, full_name(devices[i]),
        results[i].out.empty() ? "Failed: " + results[i].complaint() + "\n" : results[i].out);
  }
  const auto all_have = [&](int status) {
    return std::ranges::all_of(results, [&](const auto& each) { return each.status == status; });
  };
  if (all_have(0)) return 0;
  return all_have(bad_usage) ? bad_usage : job_failed;
}

}  // namespace tuner::cli
