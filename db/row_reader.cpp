#include "db/row_reader.hpp"

#include "db/formats/tape.hpp"
#include "tuner/core/json.hpp"

namespace tuner::db {
namespace {

// Several times as fast as Json::parse, which tells with a thousand winners.
Item parsed_cell(const std::string& json) {
  thread_local Tape tape;
  tape.clear();
  tape.parse(json);
  return tape.root();
}

}  // namespace

NamedValues read_values(const std::string& json) {
  NamedValues values;
  for (const auto member : parsed_cell(json).members())
    values.emplace_hint(values.end(), member.key(), member.value());
  return values;
}

std::vector<Sample> read_samples(const std::string& json) {
  std::vector<Sample> samples;
  for (const auto sample : parsed_cell(json).elements())
    samples.push_back({sample.at(0).real(), sample.at(1).real()});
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
