// T4, the results format of the Auto-Tuning Association.
#include <algorithm>
#include <cctype>
#include <cmath>
#include <ostream>

#include "db/formats/foreign.hpp"
#include "db/formats/format.hpp"
#include "db/formats/json_view.hpp"
#include "tuner/core/text.hpp"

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

// An unknown word counts as a failure, since tuners have their own words for those. Case, blanks
// and punctuation are ignored, so that "Correct." is not taken for one.
Status status_of(std::string_view invalidity) {
  auto word = lower_case(invalidity);
  std::erase_if(word, [](unsigned char c) { return std::isspace(c) != 0 || std::ispunct(c) != 0; });
  const auto known = std::ranges::find(invalidities, word, &std::pair<std::string, Status>::first);
  return known == invalidities.end() ? Status::launch_failed : known->second;
}

// KTT refuses a file with the invalidity "timeout", so ours is "runtime", with this key beside it.
constexpr const char* timeout_key = "timed_out";

std::vector<JsonView> listed(JsonView holder, std::string_view key) {
  std::vector<JsonView> items;
  if (const auto list = holder.find(key)) {
    for (const auto item : list->elements()) items.push_back(item);
  }
  return items;
}

class T4File final : public Reader {
 public:
  explicit T4File(InputFile file) : file_(std::move(file)), metrics_(file_.options.objective) {}

  [[nodiscard]] std::string format() const override { return "T4"; }
  [[nodiscard]] bool has_list(const std::string& key) const override { return key == "results"; }
  [[nodiscard]] bool recognises(const Json& head) const override {
    return head.contains("results") && (head.contains("schema_version") || has_configurations_);
  }

  void take(const std::string& /*list*/, JsonView result) override {
    for (const auto parameter : result.at("configuration").members())
      run_.results.set(parameter.key(), foreign_value(parameter));
    has_configurations_ = true;
    auto status = status_of(result.at("invalidity").text());
    if (status == Status::launch_failed && result.find(timeout_key)) status = Status::timed_out;
    const double time = status == Status::ok && read_objective(result) ? read_time(result) : 0;
    if (status == Status::ok && !(time > 0)) status = Status::launch_failed;
    run_.results.add(status, time);
  }

  // Only KTT writes the name of the device, and no tuner writes that of the kernel.
  void finish(const Json& head) override {
    if (run_.results.size() == 0) throw NoResults("it holds no results");
    const auto metadata = head.value("metadata", Json::object());
    run_.results.scale_times(
        milliseconds_in(unit_.empty() ? metadata.value("timeunit", "") : unit_));
    const auto& options = file_.options;
    const auto device = options.device.value_or(text_at(metadata, "device"));
    run_.device.name = device;
    complete_names(run_, options, stem_of(file_.file_name));
    run_.identity = device + "\n" + options.kernel.value_or("");
    apply_subject_note(metadata, run_);
    apply_objective(run_, std::move(metrics_), objective_);
    file_.sink(run_);
  }

 private:
  // Of several objectives the first counts. False if a failure's name stands in place of its value.
  bool read_objective(JsonView result) {
    if (const auto named = result.find("objectives");
        named && named->json().is_structured() && !named->json().empty()) {
      const auto first = named->at(0).text();
      if (!objective_.empty() && objective_ != first && !file_.options.objective) {
        throw InputError("its objective differs from the earlier results', '" + objective_ +
                         "'; choose one with --minimize or --maximize");
      }
      objective_ = first;
    }
    const auto& wanted = file_.options.objective ? file_.options.objective->name : objective_;
    if (wanted.empty() || is_time(wanted)) return true;
    for (const auto measurement : listed(result, "measurements")) {
      if (measurement.at("name").text() != wanted) continue;
      const auto value = measurement.at("value");
      if (measured(value)) metrics_.set(run_.results.size(), wanted, value.real());
      return !value.json().is_string();
    }
    return true;
  }

  // From its measurement, or else from the single runs.
  double read_time(JsonView result) {
    for (const auto measurement : listed(result, "measurements")) {
      if (!is_time(measurement.at("name").text())) continue;
      unit_ = measurement.find("unit") ? measurement.at("unit").text() : "";
      return measured(measurement.at("value")).value_or(0);
    }
    std::vector<double> runs;
    for (const auto run : listed(result.find("times").value_or(result), "runtimes"))
      runs.push_back(run.real());
    if (runs.empty()) throw InputError("it has no time");
    return median(runs);
  }

  InputFile file_;
  Metrics metrics_;
  ForeignRun run_{.format = "t4", .problem = {.precision = Precision::unstated}};
  std::string objective_;
  std::string unit_;
  bool has_configurations_ = false;
};

// KTT takes the first run for the result's time, and needs one of a failure too.
std::vector<double> runtimes_of(std::vector<double> times) {
  if (times.empty()) return {0};
  const double middle = median(times);
  const auto distance = [&](double time) { return std::abs(time - middle); };
  std::iter_swap(times.begin(), std::ranges::min_element(times, {}, distance));
  return times;
}

Json result_of(const Trial& trial, const std::string& timestamp) {
  const auto times = run_times_ms(trial);
  auto measurements = Json::array();
  if (!times.empty())
    measurements.push_back({{"name", "time"}, {"value", median(times)}, {"unit", "ms"}});
  const auto status = trial.status == Status::timed_out ? Status::launch_failed : trial.status;
  Json result{
      {"timestamp", timestamp},
      {"configuration", trial.configuration},
      {"times",
       {{"compilation_time", 1000 * trial.build_s},
        {"framework", 0},
        {"search_algorithm", 0},
        {"validation", 1000 * trial.check_s},
        {"runtimes", runtimes_of(times)}}},
      {"invalidity",
       std::ranges::find(invalidities, status, &std::pair<std::string, Status>::second)->first},
      {"correctness", times.empty() ? 0 : 1},
      {"objectives", Json::array({"time"})},
      {"measurements", measurements}};
  if (trial.status == Status::timed_out) result[timeout_key] = true;
  return result;
}

void write_t4(std::ostream& out, const ProblemTrials& problem) {
  const auto& run = problem.run;
  const Json metadata{{"timeunit", "milliseconds"},
                      {"compute_api", "OpenCL"},
                      {"platform", run.subject.device.platform},
                      {"device", run.subject.device.name},
                      {"timestamp", run.started_at},
                      {subject_note_key, subject_note(run.subject)}};
  out << "{\n\"schema_version\": \"1.0.0\",\n\"metadata\": " << dump(metadata)
      << ",\n\"results\": [";
  const char* separator = "\n";
  for (const auto& trial : problem.trials)
    out << std::exchange(separator, ",\n") << dump(result_of(trial, run.started_at));
  out << "\n]\n}\n";
}

const RegisteredFormat registered_t4(60, {.name = "t4",
                                          .reader = make_reader<T4File>,
                                          .holds_a_space = true,
                                          .write_problem = write_t4});

}  // namespace
}  // namespace tuner::db
