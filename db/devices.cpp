#include "db/devices.hpp"

#include <SQLiteCpp/SQLiteCpp.h>
#include <sqlite3.h>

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
    database.execute("INSERT OR IGNORE INTO devices VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                     {tried, device.hardware_id(), device.model(), device.name, device.host,
                      device.driver, description, device.id()});
    bool is_its_row = false;
    database.query("SELECT 1 FROM devices WHERE id = ? AND identity = ? AND host = ?",
                   {tried, device.id(), device.host}, [&](const Row&) { is_its_row = true; });
    if (is_its_row) return tried;
  }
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
