// T4, the results format of the Auto-Tuning Association.
#include <algorithm>
#include <ostream>

#include <cctype>
#include "db/formats/foreign.hpp"
#include "db/formats/format.hpp"
#include "tuner/json.hpp"
#include "tuner/text.hpp"

namespace tuner::db {
namespace {

// The first match counts, in either direction.
const std::vector<std::pair<std::string, Status>> invalidities{
    {"correct", Status::ok},
    {"correct", Status::cut_short},
    {"timeout", Status::timed_out},
    {"compile", Status::build_failed},
    {"constraints", Status::build_failed},
    {"runtime", Status::launch_failed},
    {"runtime", Status::crashed},
    {"correctness", Status::wrong_result}};

// Tuners have words of their own for failures. One that is nearly "correct" may not pass for such.
Status status_of(std::string_view invalidity) {
  auto word = lower_case(invalidity);
  std::erase_if(word, [](unsigned char c) { return std::isspace(c) != 0 || std::ispunct(c) != 0; });
  const auto known = std::ranges::find(invalidities, word, &std::pair<std::string, Status>::first);
  return known == invalidities.end() ? Status::launch_failed : known->second;
}

// Published files spell "miliseconds".
double milliseconds_in(const std::string& unit) {
  static const std::map<std::string, double> units{{"", 1},
                                                   {"ms", 1},
                                                   {"milliseconds", 1},
                                                   {"miliseconds", 1},
                                                   {"s", 1e3},
                                                   {"seconds", 1e3},
                                                   {"us", 1e-3},
                                                   {"microseconds", 1e-3},
                                                   {"ns", 1e-6},
                                                   {"nanoseconds", 1e-6}};
  const auto found = units.find(lower_case(unit));
  if (found == units.end()) throw InputError("'" + unit + "' is no unit of time");
  return found->second;
}

std::vector<Item> listed(Item holder, std::string_view key) {
  std::vector<Item> items;
  if (const auto list = holder.find(key)) {
    for (const auto item : list->elements()) items.push_back(item);
  }
  return items;
}

class T4File final : public Reader {
 public:
  T4File(SheetSink sink, SheetNames names, std::string stem)
      : sink_(std::move(sink)), names_(std::move(names)), stem_(std::move(stem)) {}

  [[nodiscard]] std::string format() const override { return "T4"; }
  [[nodiscard]] bool has_list(const std::string& key) const override { return key == "results"; }
  [[nodiscard]] bool recognises(const Json& head) const override {
    return head.contains("results") && (head.contains("schema_version") || has_configurations_);
  }

  void take(const std::string& /*list*/, Item result) override {
    for (const auto parameter : result.at("configuration").members())
      sheet_.results.set(parameter.key(), foreign_value(parameter));
    has_configurations_ = true;
    auto status = status_of(result.at("invalidity").text());
    const double time = status == Status::ok ? read_time(result) : 0;
    if (status == Status::ok && !(time > 0)) status = Status::launch_failed;
    sheet_.results.add(status, time);
  }

  void finish(const Json& head) override {
    if (sheet_.results.size() == 0) throw NoResults("it holds no results");
    const auto metadata = head.value("metadata", Json::object());
    sheet_.results.scale_times(
        milliseconds_in(unit_.empty() ? metadata.value("timeunit", "") : unit_));
    sheet_.device.name = names_.device.value_or("unknown device");
    sheet_.problem = {names_.kernel.value_or(stem_), Precision::unstated};
    sheet_.identity = names_.device.value_or("") + "\n" + names_.kernel.value_or("");
    apply_subject_note(metadata, sheet_);
    sink_(sheet_);
  }

 private:
  // Under Kernel Tuner's name for it or KTT's, or else from the single runs.
  double read_time(Item result) {
    for (const auto measurement : listed(result, "measurements")) {
      const auto name = measurement.at("name").text();
      if (name != "time" && name != "TotalDuration") continue;
      unit_ = measurement.find("unit") ? measurement.at("unit").text() : "";
      return measurement.at("value").is_number() ? measurement.at("value").real() : 0;
    }
    std::vector<double> runs;
    for (const auto run : listed(result.find("times").value_or(result), "runtimes"))
      runs.push_back(run.real());
    if (runs.empty()) throw InputError("it has no time");
    return median(runs);
  }

  SheetSink sink_;
  SheetNames names_;
  std::string stem_;
  Sheet sheet_{.format = "t4"};
  std::string unit_;
  bool has_configurations_ = false;
};

Json result_of(const Trial& trial, const std::string& timestamp) {
  const auto times = run_times_ms(trial);
  auto measurements = Json::array();
  if (!times.empty())
    measurements.push_back({{"name", "time"}, {"value", median(times)}, {"unit", "ms"}});
  return {{"timestamp", timestamp},
          {"configuration", trial.configuration},
          {"times", {{"compilation_time", 1000 * trial.build_s}, {"runtimes", times}}},
          {"invalidity",
           std::ranges::find(invalidities, trial.status, &std::pair<std::string, Status>::second)
               ->first},
          {"correctness", times.empty() ? 0 : 1},
          {"objectives", Json::array({"time"})},
          {"measurements", measurements}};
}

// The format names no kernel or device. Unless the user does, the kernel is called after the file.
std::shared_ptr<Reader> t4_reader(const Arrival& file) {
  const std::string name = std::filesystem::path(file.file_name).filename();
  return std::make_shared<T4File>(file.sink, file.names, name.substr(0, name.find('.', 1)));
}

void write_t4(std::ostream& out, const StoredRun& run, const std::vector<Trial>& trials) {
  const Json metadata{{"timeunit", "milliseconds"}, {subject_note_key, subject_note(run.subject)}};
  out << "{\n\"schema_version\": \"1.0.0\",\n\"metadata\": " << dump(metadata)
      << ",\n\"results\": [";
  const char* separator = "\n";
  for (const auto& trial : trials)
    out << std::exchange(separator, ",\n") << dump(result_of(trial, run.started_at));
  out << "\n]\n}\n";
}

const ListedFormat listed_t4(
    60, {.name = "t4", .reader = t4_reader, .holds_a_space = true, .write_problem = write_t4});

}  // namespace
}  // namespace tuner::db
