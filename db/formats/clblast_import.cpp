#include <fmt/core.h>

#include "db/devices.hpp"
#include "db/formats/clblast.hpp"
#include "db/formats/format.hpp"
#include "db/formats/json_view.hpp"
#include "tuner/core/text.hpp"

namespace tuner::db {
namespace {

// CLBlast writes every field but the results as a string. Other programs may write numbers.
std::string field(const Json& head, const std::string& key) {
  const auto found = head.find(key);
  if (found == head.end()) return {};
  return trimmed(found->is_string() ? found->get<std::string>() : dump(*found));
}

std::string either(const Json& head, const std::string& key, const std::string& other) {
  return head.contains(key) ? field(head, key) : field(head, other);
}

Device read_device(const Json& head, const ImportOptions& given) {
  const auto count = [&](const char* key) {
    return parse_number<std::int64_t>(field(head, key)).value_or(0);
  };
  ClblastDeviceNames names{either(head, "clblast_device_vendor", "device_vendor"),
                           field(head, "clblast_device_architecture"),
                           either(head, "clblast_device_name", "device")};
  if (names.name.empty()) names.name = given.device.value_or("");
  if (names.name.empty()) throw InputError("it names no device; give one with --device");
  return with_clblast_names({.name = field(head, "device"),
                             .vendor = field(head, "device_vendor"),
                             .type = either(head, "clblast_device_type", "device_type"),
                             .platform_vendor = field(head, "platform_vendor"),
                             .platform_version = field(head, "platform_version"),
                             .driver = field(head, "platform_version"),
                             .compute_units = count("device_compute_units"),
                             .clock_mhz = count("device_core_clock")},
                            names);
}

// Alpha and beta never select a kernel, so they are no part of a problem.
Problem read_problem(const Json& head) {
  auto family = field(head, "kernel_family");
  const auto last = family.find_last_not_of("0123456789");
  if (last != std::string::npos && family[last] == '_') family.erase(last);
  if (family.empty()) throw InputError("kernel_family is empty");
  Problem problem{family, parse_precision(field(head, "precision"))};
  for (const auto& [key, value] : head.items()) {
    if (!key.starts_with("arg_") || key == "arg_alpha" || key == "arg_beta") continue;
    const auto size = parse_number<std::int64_t>(field(head, key));
    if (!size) throw InputError(fmt::format("{} must be a whole number, not {}", key, dump(value)));
    problem.arguments[key.substr(4)] = *size;
  }
  return problem;
}

void add_time(ResultTable& results, int parameters, JsonView time) {
  if (!time.json().is_number())
    throw InputError("the time must be a number, not " + dump(time.json()));
  if (parameters == 0) throw InputError("it has no parameters");
  results.add(time.real() > 0 ? Status::ok : Status::launch_failed, time.real());  // -1 is an error
}

void add_result(ResultTable& results, JsonView result) {
  int count = 0;
  for (const auto parameter : result.at("parameters").members()) {
    if (parameter.key() == "PRECISION") continue;
    results.set(parameter.key(), parameter.integer());
    ++count;
  }
  add_time(results, count, result.at("time"));
}

// As ["1,64,2", TIME].
void add_packed_result(ResultTable& results, JsonView names, JsonView result) {
  const auto values = result.at(0).text();
  auto rest = values;
  int count = 0;
  for (const auto name : names.elements()) {
    const auto text = rest.substr(0, rest.find(','));
    const auto value = parse_number<std::int64_t>(text);
    if (!value)
      throw InputError(fmt::format("'{}' has no whole number for {}", values, dump(name.json())));
    rest.remove_prefix(std::min(text.size() + 1, rest.size()));
    if (name.text() == "PRECISION") continue;
    results.set(name.text(), *value);
    ++count;
  }
  add_time(results, count, result.at(1));
}

void emit_run(const Json& head, ResultTable results, const InputFile& file) {
  ForeignRun run{.format = "clblast",
                 .device = read_device(head, file.options),
                 .problem = read_problem(head),
                 .clock = Clock::host,
                 .results = std::move(results)};
  run.identity = id_by_name(run.device) + to_text(run.problem);
  run.named_winner = parse_assignments(field(head, "best_parameters"));
  run.named_winner.erase("PRECISION");
  if (const auto* family = clblast_family(run.problem.kernel))
    run.is_one_stage = family->parts.size() > 1;
  if (run.problem.kernel == "xgemm") {  // from before the kernel had variants
    for (const auto& [name, value] : parse_assignments("GEMMK=0 KREG=1")) {
      run.results.fill(name, value);
      if (!run.named_winner.empty()) run.named_winner.emplace(name, value);
    }
  }
  file.sink(run);
}

class ResultFile final : public Reader {
 public:
  explicit ResultFile(InputFile file) : file_(std::move(file)) {}

  [[nodiscard]] std::string format() const override { return "CLBlast"; }
  [[nodiscard]] bool has_list(const std::string& key) const override { return key == "results"; }
  [[nodiscard]] bool recognises(const Json& head) const override {
    return head.contains("kernel_family");
  }

  void take(const std::string& /*list*/, JsonView item) override { add_result(results_, item); }

  void finish(const Json& head) override {
    if (results_.size() == 0) throw NoResults("it holds no results");
    emit_run(head, std::move(results_), file_);
  }

 private:
  InputFile file_;
  ResultTable results_;
};

class DatabaseFile final : public Reader {
 public:
  explicit DatabaseFile(InputFile file) : file_(std::move(file)) {}

  [[nodiscard]] std::string format() const override { return "CLBlast's database"; }
  [[nodiscard]] bool has_list(const std::string& key) const override { return key == "sections"; }
  [[nodiscard]] bool recognises(const Json& head) const override {
    return head.contains("sections") && (is_ours_ || is_empty_);
  }

  void take(const std::string& /*list*/, JsonView section) override {
    is_empty_ = false;
    is_ours_ = is_ours_ || section.find("kernel_family");
    ResultTable results;
    for (const auto result : section.at("results").elements()) {
      if (result.json().is_object()) {  // older versions of CLBlast's script wrote these
        add_result(results, result);
      } else {
        add_packed_result(results, section.at("parameter_names"), result);
      }
    }
    if (results.size() == 0) return;
    has_results_ = true;
    Json head;
    for (const auto member : section.members()) {
      if (member.key() != "results") head[std::string(member.key())] = member.json();
    }
    emit_run(head, std::move(results), file_);
  }

  void finish(const Json& /*head*/) override {
    if (!has_results_) throw NoResults("it holds no results");
  }

 private:
  InputFile file_;
  bool is_empty_ = true;
  bool is_ours_ = false;
  bool has_results_ = false;
};

// A tuner's file, of today or of 2017; and database.json, in which the script collects them.
const RegisteredFormat registered_clblast(20,
                                          {.name = "clblast", .reader = make_reader<ResultFile>});
const RegisteredFormat registered_clblast_database(30, {.name = "clblast-database",
                                                        .reader = make_reader<DatabaseFile>});

}  // namespace
}  // namespace tuner::db
