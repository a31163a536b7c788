#include "tools/app/device_choice.hpp"

#include <fmt/core.h>
#include <algorithm>
#include "db/devices.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"
#include "tuner/process/pool.hpp"

namespace tuner::app {
namespace {

bool is_number(const std::string& text) { return parse_number<std::int64_t>(text).has_value(); }

std::string list_choices(const std::vector<Device>& devices, int Device::* number) {
  std::string text;
  for (const auto& device : devices) {
    text += fmt::format("\n  {}: {} ({}, platform {}: {})", device.*number, full_name(device),
                        device.type, device.platform_index, device.platform);
  }
  return text;
}

std::vector<Device> on_platform(const std::vector<Device>& devices, const std::string& platform) {
  auto chosen = devices;
  std::erase_if(chosen, [&](const Device& device) {
    return is_number(platform)
               ? std::to_string(device.platform_index) != platform
               : lower_case(device.platform).find(lower_case(platform)) == std::string::npos;
  });
  if (chosen.empty()) {
    throw InputError(fmt::format("no platform '{}' has a device; the devices are:{}", platform,
                                 list_choices(devices, &Device::index)));
  }
  return chosen;
}

// All of them if none is, so that the error can name one.
std::vector<Device> able_among(const std::vector<Device>& devices, Language language) {
  auto able = devices;
  std::erase_if(able, [&](const Device& device) { return !device.supports(language); });
  return able.empty() ? devices : able;
}

bool has_whole_name(const Device& device, const std::string& word) {
  const auto wanted = lower_case(word);
  return lower_case(device.name) == wanted || lower_case(device.model_name()) == wanted;
}

Text variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != 0 ? Text(value) : std::nullopt;
}

}  // namespace

bool is_named(const Device& device, const std::string& part) {
  const auto wanted = lower_case(part);
  // A whole model also names the device of a file that states no architecture.
  if (device.architecture().empty() && wanted.ends_with(')') &&
      wanted.starts_with(lower_case(device.model_name()) + " ("))
    return true;
  return lower_case(join({device.name, device.board_name, device.model()}, "\n")).find(wanted) !=
         std::string::npos;
}

std::string full_name(const Device& device) {
  const auto name = device.architecture().empty() ? device.name : device.model();
  return device.label.empty() ? name : device.label + ", " + name;
}

bool names_a_present_device(const std::string& word) {
  constexpr std::size_t shortest_model_number = 3;
  return is_number(word) && word.size() < shortest_model_number;
}

std::vector<Device> present_devices(const Context& context) {
  auto [devices, hints] = list_devices(context.worker_command(), context.stop);
  for (const auto& hint : hints) log::info("Note: {}", hint);
  if (devices.empty()) throw JobError("there is no OpenCL or CUDA device");
  return std::move(devices);
}

std::vector<Device> with_label_and_peaks(const Context& context, std::vector<Device> devices) {
  try {
    const db::Database database(context.database, db::Access::read);
    for (auto& device : devices) device = db::with_label_and_peaks(database, device);
  } catch (const std::exception& error) {
    log::debug("The devices' labels cannot be read: {}", error.what());
  }
  return devices;
}

std::vector<Device> named_among(const std::vector<Device>& devices, const std::string& word) {
  for (const auto matches : {has_label_or_id, has_whole_name, is_named}) {
    std::vector<Device> found;
    std::ranges::copy_if(devices, std::back_inserter(found),
                         [&](const Device& device) { return matches(device, word); });
    if (!found.empty()) return found;
  }
  return {};
}

bool has_label_or_id(const Device& device, const std::string& word) {
  return device.hardware_id() == word ||
         (!word.empty() && lower_case(device.label) == lower_case(word));
}

bool DeviceChoice::means_all() const { return lower_case(device.value_or("")) == "all"; }

std::vector<Device> DeviceChoice::all(const Context& context, Language language) const {
  return able_among(
      platform ? on_platform(present_devices(context), *platform) : present_devices(context),
      language);
}

Device DeviceChoice::resolve(const Context& context, Language language) const {
  const auto devices = present_devices(context);
  return choose(device && !is_number(*device) ? with_label_and_peaks(context, devices) : devices,
                language);
}

Device DeviceChoice::choose(const std::vector<Device>& devices, Language language) const {
  auto within = platform ? platform : variable("CLBLAST_PLATFORM");
  if (!within && (counts_within_platform || (!device && variable("CLBLAST_DEVICE")))) within = "0";
  const auto choices = within ? on_platform(devices, *within) : devices;
  const auto number = within ? &Device::index_in_platform : &Device::index;
  const int first = choices.empty() ? 0 : able_among(choices, language).front().*number;
  const auto wanted = device.value_or(variable("CLBLAST_DEVICE").value_or(std::to_string(first)));

  auto matches = choices;
  std::erase_if(matches, [&](const Device& d) { return std::to_string(d.*number) != wanted; });
  if (matches.empty() && !names_a_present_device(wanted)) matches = named_among(choices, wanted);
  if (matches.size() == 1) return matches.front();
  throw InputError(fmt::format("{} '{}'; choose from:{}",
                               matches.empty() ? "there is no device" : "several devices match",
                               wanted, list_choices(matches.empty() ? choices : matches, number)));
}

}  // namespace tuner::app
