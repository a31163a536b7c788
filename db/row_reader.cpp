#include "db/row_reader.hpp"

#include "db/formats/json_reader.hpp"
#include "db/formats/json_view.hpp"

namespace tuner::db {

NamedValues read_values(const std::string& json) {
  NamedValues values;
  read_members(json, [&](const std::string& name, const Json& value) {
    values.emplace_hint(values.end(), name, value.get<Value>());
  });
  return values;
}

std::vector<Sample> read_samples(const std::string& json) {
  const auto pairs = read_json(json);
  std::vector<Sample> samples;
  for (const auto pair : JsonView(pairs).elements())
    samples.push_back({pair.at(0).real(), pair.at(1).real()});
  return samples;
}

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
