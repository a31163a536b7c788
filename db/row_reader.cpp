#include "db/row_reader.hpp"

#include "tuner/core/json.hpp"

namespace tuner::db {

void read_or_pass_over(bool is_imported, const std::function<void()>& read) {
  try {
    read();
  } catch (const InputError&) {
    if (!is_imported) throw;
  } catch (const Json::exception&) {
    if (!is_imported) throw;
  }
}

Subject SubjectReader::operator()(const Row& row) {
  return {
      .device = device(row.text("device_id")),
      .software = {row.text("software_id"), row.text("software_path"), row.text("build_options")},
      .problem = {row.text("kernel"), static_cast<Precision>(row.integer("precision")),
                  read_values(row.text("arguments"))}};
}

const Device& SubjectReader::device(const std::string& row_id) {
  if (const auto known = devices_.find(row_id); known != devices_.end()) return known->second;
  Device device;
  database_.query("SELECT description FROM devices WHERE id = ?", {row_id},
                  [&](const Row& row) { device = Json::parse(row.text("description")); });
  return devices_[row_id] = std::move(device);
}

}  // namespace tuner::db
