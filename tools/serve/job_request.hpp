// What a client may ask a server to tune.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "tuner/core/device.hpp"
#include "tuner/process/subprocess.hpp"

namespace tuner::service {

struct JobRequest {
  Device device;
  Words arguments;  // of `tuner`
};

// Both throw InputError.
nlohmann::json parse_job(const std::string& body);
JobRequest read_job(const nlohmann::json& request, const std::vector<Device>& present);

}  // namespace tuner::service
