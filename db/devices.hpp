// The table of devices. A row is a device as one host described it, so several rows can have one
// `identity`, and only that decides whose results belong together.
#pragma once

#include <string>
#include <vector>

#include "db/database.hpp"
#include "tuner/core/device.hpp"

namespace tuner::db {

// Returns the id of the device's row, which is made if there is none.
std::string store_device(Database& database, const Device& device);

// The same for a row of another database. It keeps `id`, unless another device has that here.
std::string store_device(Database& database, const Device& device, const std::string& id,
                         const std::string& description);

// With the label that is stored for its hardware, and the peaks that are stored for its driver.
Device with_label_and_peaks(const Database& database, Device device);

// Its label goes to all rows of its hardware, and its peaks to all rows of its identity.
void store_label_and_peaks(Database& database, const Device& device);

// Every row, the latest first.
std::vector<Device> stored_devices(const Database& database);

// Goes into the id of a run from another tuner's file. That must be the same in every release, or
// importing the file again would double the run; so this never changes, while Device::id() may.
std::string id_by_name(const Device& device);

// Defines identity_of, hardware_of and model_of, which take a description, for the migrations.
void define_device_functions(SQLite::Database& connection);

}  // namespace tuner::db
