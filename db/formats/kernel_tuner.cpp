// Kernel Tuner's cache file, also as an interrupted run leaves it.
#include <algorithm>
#include <numeric>
#include <ostream>
#include <set>

#include "db/formats/foreign.hpp"
#include "db/formats/format.hpp"
#include "db/formats/json_reader.hpp"
#include "db/formats/json_view.hpp"
#include "tuner/core/text.hpp"

namespace tuner::db {
namespace {

constexpr const char* names_key = "tune_params_keys";

// A failure's name stands under the objective's key up to release 1.3, and then under __error__.
Status read_status(JsonView entry) {
  for (const auto member : entry.members()) {
    if (!member.json().is_string()) continue;
    const auto text = member.text();
    if (text == "CompilationFailedConfig" || text == "InvalidConfig") return Status::build_failed;
    if (text == "RuntimeFailedConfig" || text == "ErrorConfig") return Status::launch_failed;
  }
  if (entry.find("__error__")) return Status::launch_failed;
  const auto time = entry.find("time");
  if (!time) throw InputError("it has no time");
  return measured(*time) > 0 ? Status::ok : Status::launch_failed;
}

// Newer releases write a list of objectives, of which the first counts.
std::string objective_of(const Json& head) {
  const auto named = head.value("objective", Json());
  return named.empty() ? "" : (named.is_array() ? named.front() : named).get<std::string>();
}

// An entry mixes parameters with measurements, and only the file's head tells which is which. Its
// writer puts that first; if another program has sorted the keys, the entries wait for it.
class CacheFile final : public Reader {
 public:
  explicit CacheFile(InputFile file) : file_(std::move(file)), metrics_(file_.options.objective) {}

  [[nodiscard]] std::string format() const override { return "Kernel Tuner"; }
  [[nodiscard]] bool has_list(const std::string& key) const override {
    return key == "cache" || key == names_key;
  }
  [[nodiscard]] bool recognises(const Json& head) const override {
    return head.contains("cache") && head.contains(names_key);
  }
  [[nodiscard]] bool may_be_cut_off() const override { return true; }

  void take(const std::string& list, JsonView item) override {
    if (list == names_key) {
      parameters_.insert(names_.emplace_back(item.text()));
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
    for (const auto& entry : waiting_) add(JsonView(read_json(entry)));
    if (run_.results.size() == 0) throw NoResults("it holds no results");
    run_.device.name = text_at(head, "device_name");
    run_.problem = {text_at(head, "kernel_name"), Precision::unstated};
    if (const auto size = JsonView(head).find("problem_size"))
      run_.problem.arguments["problem_size"] = foreign_value(*size);
    run_.settings["parameters"] = dump(names_);
    complete_names(run_, file_.options, stem_of(file_.file_name));
    apply_subject_note(head, run_);
    apply_objective(run_, std::move(metrics_), objective_of(head));
    file_.sink(run_);
  }

 private:
  void add(JsonView entry) {
    const auto status = read_status(entry);
    for (const auto& name : names_) {
      const auto member = entry.find(name);
      if (!member) throw InputError("an entry lacks " + name);
      run_.results.set(name, foreign_value(*member));
    }
    for (const auto& [key, value] : entry.json().items()) {
      if (status == Status::ok && value.is_number() && !is_time(key) && !parameters_.contains(key))
        metrics_.set(run_.results.size(), key, value.get<double>());
    }
    run_.results.add(status, status == Status::ok ? entry.at("time").real() : 0);
  }

  InputFile file_;
  Metrics metrics_;
  ForeignRun run_{.format = "kernel-tuner"};
  std::vector<std::string> names_;  // of the parameters, in the file's order
  std::set<std::string> parameters_;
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

// Empty if it is unknown. Kernel Tuner compares it with its own only if the cache has one.
Json problem_size(const Problem& problem, const DescribedSpace& space) {
  if (!space.problem_size.empty()) return space.problem_size;
  if (problem.arguments.contains("problem_size")) {
    const auto text = to_text(problem.arguments.at("problem_size"));
    return Json::accept(text) ? Json::parse(text) : Json(text);
  }
  auto sizes = Json::array();  // of up to three dimensions
  for (const char* name : {"m", "n", "k"}) {
    if (problem.arguments.contains(name)) sizes.push_back(problem.arguments.at(name));
  }
  return sizes;
}

// Kernel Tuner refuses any order but that of its own problem. An imported run has its
// file's order in its settings.
std::vector<std::string> ordered_names(const ProblemTrials& problem, const DescribedSpace& space,
                                       const std::map<std::string, std::set<Value>>& values) {
  std::vector<std::string> wanted;
  for (const auto& [name, listed] : space.parameters) wanted.push_back(name);
  problem.database.query(
      "SELECT value FROM json_each((SELECT json_extract(settings, '$.parameters') FROM runs "
      "WHERE id = ? AND command = 'import'))",
      {problem.run.id}, [&](const Row& row) { wanted.push_back(row.text("value")); });
  std::vector<std::string> names;
  for (const auto& [name, tried] : values) names.push_back(name);
  std::ranges::stable_sort(
      names, {}, [&](const std::string& name) { return std::ranges::find(wanted, name); });
  return names;
}

// A T1 file may list the float 1.0 as 1, which is then what Kernel Tuner looks for.
Value as_listed(const DescribedSpace& space, const std::string& name, const Value& value) {
  if (!std::holds_alternative<double>(value)) return value;
  for (const auto& [parameter, listed] : space.parameters) {
    if (parameter != name) continue;
    const auto same =
        std::ranges::find(listed, to_text(value), [](const Value& each) { return to_text(each); });
    if (same != listed.end()) return *same;
  }
  return value;
}

void write_kernel_tuner(std::ostream& out, const ProblemTrials& problem) {
  const auto& subject = problem.run.subject;
  const auto space = problem.describe(subject);
  std::map<std::string, std::set<Value>> values;
  for (const auto& trial : problem.trials) {
    for (const auto& [name, value] : trial.configuration) values[name].insert(value);
  }
  const auto names = ordered_names(problem, space, values);
  std::vector<std::string> lists;
  for (const auto& name : names) lists.push_back(dump(name) + ": " + dump(values.at(name)));
  const auto write_member = [&](const char* key, const std::string& json) {
    out << dump(key) << ": " << json << ",\n";
  };
  out << "{\n";
  write_member("device_name", dump(subject.device.name));
  write_member("kernel_name", dump(subject.problem.kernel));
  if (const auto size = problem_size(subject.problem, space); !size.empty())
    write_member("problem_size", dump(size));
  write_member(names_key, dump(names));
  write_member("tune_params", "{" + join(lists) + "}");
  write_member("objective", dump("time"));
  write_member(subject_note_key, dump(subject_note(subject)));

  out << "\"cache\": {";
  const char* separator = "\n";
  std::set<std::string> keys;
  const auto write_entry = [&](const Configuration& set, const Json& entry) {
    if (set.size() < names.size())
      throw JobError("these results do not all have the same parameters, as a cache file's must");
    std::vector<std::string> key;
    for (const auto& name : names) key.push_back(key_text(as_listed(space, name, set.at(name))));
    if (keys.insert(join(key, ",")).second)
      out << std::exchange(separator, ",\n") << dump(join(key, ",")) << ": " << dump(entry);
  };
  for (const auto& trial : problem.trials) write_entry(trial.configuration, entry_of(trial));
  for (const auto& set : space.beyond_device) {
    auto entry = entry_of({.configuration = set, .status = Status::build_failed});
    entry["time"] = entry["__error__"] = "InvalidConfig";
    write_entry(set, entry);
  }
  out << "}\n}";  // Kernel Tuner reopens the file by cutting these three characters off
}

const RegisteredFormat registered_kernel_tuner(50, {.name = "kernel-tuner",
                                                    .reader = make_reader<CacheFile>,
                                                    .holds_a_space = true,
                                                    .write_problem = write_kernel_tuner});

}  // namespace
}  // namespace tuner::db
