// Kernel Tuner's cache file, also as an interrupted run leaves it.
#include <numeric>
#include <ostream>
#include <set>

#include "db/formats/foreign.hpp"
#include "db/formats/format.hpp"
#include "tuner/json.hpp"
#include "tuner/text.hpp"

namespace tuner::db {
namespace {

constexpr const char* names_key = "tune_params_keys";

// A failure is a string in `time` in older files, and a key of its own in newer ones.
Status read_status(Item entry) {
  const auto outcome = entry.find("__error__") ? entry.find("__error__") : entry.find("time");
  if (!outcome) throw InputError("it has no time");
  if (outcome->is_number() && outcome->real() > 0) return Status::ok;
  const auto text = outcome->kind() == Item::Kind::string ? outcome->text() : "";
  return text == "CompilationFailedConfig" || text == "InvalidConfig" ? Status::build_failed
                                                                      : Status::launch_failed;
}

// An entry mixes parameters with measurements, and only the file's head tells which is which. Its
// writer puts that first; if another program has sorted the keys, the entries wait for it.
class CacheFile final : public Reader {
 public:
  explicit CacheFile(SheetSink sink) : sink_(std::move(sink)) {}

  [[nodiscard]] std::string format() const override { return "Kernel Tuner"; }
  [[nodiscard]] bool has_list(const std::string& key) const override {
    return key == "cache" || key == names_key;
  }
  [[nodiscard]] bool recognises(const Json& head) const override {
    return head.contains("cache") && head.contains(names_key);
  }
  [[nodiscard]] bool may_be_cut_off() const override { return true; }

  void take(const std::string& list, Item item) override {
    if (list == names_key) {
      names_.emplace_back(item.text());
    } else if (!names_.empty()) {
      add(item);
    } else {
      read_status(item);
      auto entry = item.json();
      entry.erase("times");
      waiting_.push_back(dump(entry));
    }
  }

  void finish(const Json& head) override {
    if (names_.empty()) throw InputError(std::string(names_key) + " is empty");
    Tape tape;
    for (const auto& entry : waiting_) {
      tape.clear();
      tape.parse(entry);
      add(tape.root());
    }
    if (sheet_.results.size() == 0) throw NoResults("it holds no results");
    sheet_.device.name = head.value("device_name", "unknown device");
    sheet_.problem = {head.value("kernel_name", "unknown kernel"), Precision::unstated};
    if (head.contains("problem_size")) {
      tape.clear();
      tape.parse(dump(head["problem_size"]));
      sheet_.problem.arguments["problem_size"] = foreign_value(tape.root());
    }
    sheet_.identity = sheet_.device.id() + to_text(sheet_.problem);
    apply_subject_note(head, sheet_);
    sink_(sheet_);
  }

 private:
  void add(Item entry) {
    const auto status = read_status(entry);
    auto next = entry.begin();  // where the writer puts the next parameter
    for (const auto& name : names_) {
      const auto member = next != entry.end() && next.key() == name ? next : entry.find(name);
      if (!member) throw InputError("an entry lacks " + name);
      sheet_.results.set(name, foreign_value(*member));
      next = member->end();
    }
    sheet_.results.add(status, status == Status::ok ? entry.at("time").real() : 0);
  }

  SheetSink sink_;
  Sheet sheet_{.format = "kernel-tuner"};
  std::vector<std::string> names_;
  std::vector<std::string> waiting_;
};

// As Python prints it.
std::string key_text(const Value& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "True" : "False";
  return std::holds_alternative<double>(value) ? dump(value) : to_text(value);
}

Json entry_of(const Trial& trial) {
  Json entry = trial.configuration;
  const auto times = run_times_ms(trial);
  if (times.empty()) {
    entry["time"] = entry["__error__"] =
        trial.status == Status::build_failed ? "CompilationFailedConfig" : "RuntimeFailedConfig";
  } else {
    entry.update({{"time", median(times)}, {"times", times}});
  }
  entry.update({{"compile_time", 1000 * trial.build_s},
                {"benchmark_time", std::accumulate(times.begin(), times.end(), 0.0)},
                {"verification_time", 0},
                {"strategy_time", 0},
                {"framework_time", 0}});
  return entry;
}

Json problem_size(const Problem& problem) {
  if (problem.arguments.contains("problem_size")) {
    const auto text = to_text(problem.arguments.at("problem_size"));
    return Json::accept(text) ? Json::parse(text) : Json(text);
  }
  auto sizes = Json::array();  // of up to three dimensions
  for (const char* name : {"m", "n", "k"}) {
    if (problem.arguments.contains(name)) sizes.push_back(problem.arguments.at(name));
  }
  return sizes.empty() ? Json::array({1}) : sizes;
}

std::shared_ptr<Reader> kernel_tuner_reader(const Arrival& file) {
  return std::make_shared<CacheFile>(file.sink);
}

void write_kernel_tuner(std::ostream& out, const StoredRun& run, const std::vector<Trial>& trials) {
  const auto& subject = run.subject;
  std::map<std::string, std::set<Value>> values;
  for (const auto& trial : trials) {
    for (const auto& [name, value] : trial.configuration) values[name].insert(value);
  }
  auto names = Json::array();
  for (const auto& [name, list] : values) names.push_back(name);
  const std::vector<std::pair<std::string, Json>> head{
      {"device_name", subject.device.name},
      {"kernel_name", subject.problem.kernel},
      {"problem_size", problem_size(subject.problem)},
      {names_key, names},
      {"tune_params", values},
      {"objective", "time"},
      {subject_note_key, subject_note(subject)}};
  out << "{\n";
  for (const auto& [key, value] : head) out << dump(key) << ": " << dump(value) << ",\n";
  out << "\"cache\": {";
  const char* separator = "\n";
  for (const auto& trial : trials) {
    if (trial.configuration.size() < values.size())
      throw JobError("these results do not all have the same parameters, as a cache file's must");
    std::vector<std::string> key;
    for (const auto& [name, value] : trial.configuration) key.push_back(key_text(value));
    out << std::exchange(separator, ",\n") << dump(join(key, ",")) << ": " << dump(entry_of(trial));
  }
  out << "}\n}";  // Kernel Tuner reopens the file by cutting these three characters off
}

const ListedFormat listed_kernel_tuner(50, {.name = "kernel-tuner",
                                            .reader = kernel_tuner_reader,
                                            .holds_a_space = true,
                                            .write_problem = write_kernel_tuner});

}  // namespace
}  // namespace tuner::db
