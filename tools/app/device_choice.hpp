// Which device a request means.
#pragma once

#include "tools/app/context.hpp"
#include "tools/app/values.hpp"
#include "tuner/core/device.hpp"

namespace tuner::app {

struct DeviceChoice {
  Text device;  // a number, a part of a name, or "all"
  Text platform;
  bool counts_within_platform = false;  // the first, if none is named, as CLBlast does

  [[nodiscard]] bool is_given() const { return device || platform; }
  [[nodiscard]] bool means_all() const;

  // Those of the platform, or else all. If some support the language, only they.
  [[nodiscard]] std::vector<Device> all(const Context& context,
                                        Language language = Language::opencl) const;

  // CLBLAST_PLATFORM and CLBLAST_DEVICE stand in for what is not given. The default is the first
  // device that supports the language. Both throw InputError.
  [[nodiscard]] Device resolve(const Context& context, Language language = Language::opencl) const;
  [[nodiscard]] Device choose(const std::vector<Device>& devices,
                              Language language = Language::opencl) const;
};

// Logs why a device is missing, and throws JobError if there is none.
std::vector<Device> present_devices(const Context& context);

// With their labels and peaks, if the database can be read.
std::vector<Device> with_label_and_peaks(const Context& context, std::vector<Device> devices);

// By a part of its name or its architecture.
bool is_named(const Device& device, const std::string& part);

// By its whole label or its id. Where a device has that, the word means no other.
bool has_label_or_id(const Device& device, const std::string& word);

// By that, or else by a whole name, or else by a part of one.
std::vector<Device> named_among(const std::vector<Device>& devices, const std::string& word);

// With its label and its architecture, if it has them.
std::string full_name(const Device& device);

// True for a small number; "4090" is a part of a name.
bool names_a_present_device(const std::string& word);

}  // namespace tuner::app
