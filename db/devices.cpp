#include "db/devices.hpp"

#include <SQLiteCpp/SQLiteCpp.h>
#include <sqlite3.h>

#include "db/row_reader.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/text.hpp"

namespace tuner::db {
namespace {

// Null for a damaged description.
template <std::string (Device::*key)() const>
void device_key(sqlite3_context* context, int /*count*/, sqlite3_value** values) {
  try {
    const auto* text = static_cast<const char*>(sqlite3_value_blob(values[0]));
    const Device device = Json::parse(text, text + sqlite3_value_bytes(values[0]));
    sqlite3_result_text(context, (device.*key)().c_str(), -1, SQLITE_TRANSIENT);
  } catch (const std::exception&) {
    sqlite3_result_null(context);
  }
}

// Whether other hardware has the device's label.
bool is_taken(const Database& database, const Device& device) {
  bool taken = false;
  if (device.label.empty()) return taken;
  database.query(R"sql(
      SELECT 1 FROM devices WHERE hardware != ?
        AND iif(json_valid(description), lower(json_extract(description, '$.label')), '') = lower(?))sql",
                 {device.hardware_id(), device.label}, [&](const Row&) { taken = true; });
  return taken;
}

}  // namespace

std::string store_device(Database& database, const Device& device) {
  auto id = device.host.empty() ? device.id() : fingerprint(device.id() + device.host);
  database.query("SELECT id FROM devices WHERE identity = ? AND host = ? ORDER BY id LIMIT 1",
                 {device.id(), device.host}, [&](const Row& row) { id = row.text("id"); });
  return store_device(database, device, id, dump(device));
}

std::string store_device(Database& database, const Device& device, const std::string& id,
                         const std::string& description) {
  for (auto tried = id;; tried = fingerprint(tried + device.id() + device.host)) {
    const bool is_new =
        database.execute("INSERT OR IGNORE INTO devices VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                         {tried, device.hardware_id(), device.model(), device.name, device.host,
                          device.driver, description, device.id()}) > 0;
    bool is_its_row = false;
    database.query("SELECT 1 FROM devices WHERE id = ? AND identity = ? AND host = ?",
                   {tried, device.id(), device.host}, [&](const Row&) { is_its_row = true; });
    if (!is_its_row) continue;
    if (is_new || !device.label.empty() || !device.peaks.empty()) {
      auto merged = with_label_and_peaks(database, device);
      if (is_taken(database, merged)) merged.label.clear();
      store_label_and_peaks(database, merged);
    }
    return tried;
  }
}

// The oldest row comes last, so that an import changes neither where it is there.
Device with_label_and_peaks(const Database& database, Device device) {
  database.query(
      "SELECT identity, description FROM devices WHERE rowid IN "
      "(SELECT min(rowid) FROM devices WHERE hardware = ? GROUP BY identity) ORDER BY rowid DESC",
      {device.hardware_id()}, [&](const Row& row) {
        read_or_pass_over(true, [&] {
          const Device stored = Json::parse(row.view("description"));
          if (!stored.label.empty()) device.label = stored.label;
          if (row.view("identity") != device.id()) return;
          for (const auto& [name, peak] : stored.peaks) device.peaks[name] = peak;
        });
      });
  return device;
}

void store_label_and_peaks(Database& database, const Device& device) {
  database.execute(R"sql(
      UPDATE devices SET description = json_set(description, '$.label', ?2)
      WHERE hardware = ?1 AND json_valid(description)
        AND coalesce(json_extract(description, '$.label'), '') != ?2)sql",
                   {device.hardware_id(), device.label});
  if (device.peaks.empty()) return;
  database.execute(R"sql(
      UPDATE devices SET description = json_set(description, '$.peaks', json(?2))
      WHERE identity = ?1 AND json_valid(description))sql",
                   {device.id(), dump(device.peaks)});
}

std::vector<Device> stored_devices(const Database& database) {
  std::vector<Device> devices;
  database.query("SELECT description FROM devices ORDER BY rowid DESC", {}, [&](const Row& row) {
    read_or_pass_over(true, [&] { devices.push_back(Json::parse(row.view("description"))); });
  });
  return devices;
}

std::string id_by_name(const Device& device) {
  const auto place = device.uuid.empty() ? std::to_string(device.index_in_platform) : device.uuid;
  const auto hardware =
      fingerprint(join({device.host, device.platform, device.model_name(), place}, "\n"));
  return fingerprint(join({hardware, device.name, device.platform_version, device.driver}, "\n"));
}

void define_device_functions(SQLite::Database& connection) {
  connection.createFunction("identity_of", 1, true, nullptr, device_key<&Device::id>);
  connection.createFunction("hardware_of", 1, true, nullptr, device_key<&Device::hardware_id>);
  connection.createFunction("model_of", 1, true, nullptr, device_key<&Device::model>);
}

}  // namespace tuner::db
