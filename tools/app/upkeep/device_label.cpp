#include "tools/app/upkeep/device_label.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "db/devices.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app {
namespace {

void require_usable(const std::string& label) {
  constexpr std::size_t longest = 60;
  if (label.size() > longest ||
      std::ranges::any_of(label, [](unsigned char c) { return std::iscntrl(c) != 0; }) ||
      label.starts_with('-'))
    throw InputError(fmt::format(
        "a device's name is one line of up to {} characters, and does not begin with a dash",
        longest));
  if (Json::parse(dump(label)) != label) throw InputError("a device's name must be text in UTF-8");
  if (parse_number<std::int64_t>(label) || lower_case(label) == "all")
    throw InputError(fmt::format("--device {} already has a meaning; choose another name", label));
}

Device only_match(const std::vector<Device>& devices, const std::string& word) {
  const auto matches = named_among(devices, word);
  std::set<std::string> choices;
  std::set<std::string> ids;
  for (const auto& device : matches) {
    if (ids.insert(device.hardware_id()).second)
      choices.insert(
          fmt::format("\n  {}: {} {}", device.hardware_id(), full_name(device), device.host));
  }
  if (ids.size() == 1) return matches.front();
  throw InputError(ids.empty() ? fmt::format("no device '{}' is present or stored", word)
                               : fmt::format("several devices match '{}'; give one of these ids:{}",
                                             word, join({choices.begin(), choices.end()}, "")));
}

}  // namespace

Device label_device(const Context& context, const std::vector<Device>& present,
                    const std::string& word, const std::string& label) {
  require_usable(trimmed(label));
  db::Database database(context.database, db::Access::write);
  Device device;
  database.transaction([&] {
    auto all = db::stored_devices(database);
    all.insert(all.end(), present.begin(), present.end());
    device =
        names_a_present_device(word) ? DeviceChoice{word}.choose(present) : only_match(all, word);
    device.label = trimmed(label);
    for (const auto& other : all) {
      if (has_label_or_id(other, device.label) && other.hardware_id() != device.hardware_id())
        throw InputError(fmt::format("the name is taken by {}", full_name(other)));
    }
    db::store_device(database, device);
    db::store_label_and_peaks(database, device);
  });
  return device;
}

}  // namespace tuner::app
