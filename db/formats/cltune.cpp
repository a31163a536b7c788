// The JSON file of CLTune. CLBlast's tuners write one that is alike, with a kernel_family.
#include <limits>

#include "db/formats/foreign.hpp"
#include "db/formats/format.hpp"
#include "db/formats/json_view.hpp"
#include "tuner/core/text.hpp"

namespace tuner::db {
namespace {

Device cltune_device(const Json& head) {
  const auto count = [&](const char* key) {
    return parse_number<std::int64_t>(text_at(head, key)).value_or(0);
  };
  return {.name = text_at(head, "device"),
          .vendor = text_at(head, "device_vendor"),
          .type = text_at(head, "device_type"),
          .platform_version = text_at(head, "platform_version"),
          .driver = text_at(head, "platform_version"),
          .compute_units = count("device_compute_units"),
          .clock_mhz = count("device_core_clock")};
}

// All other keys are the program's own description of what it tuned, such as its sizes.
Shape described_problem(const Json& head, const std::string& kernel) {
  Shape arguments;
  for (const auto& [key, value] : head.items()) {
    if (key.starts_with("device") || key == "platform_version" || value.is_structured()) continue;
    const auto text = text_at(head, key);
    if (text.empty() || text == kernel) continue;
    const auto size = parse_number<std::int64_t>(text);
    arguments[key.starts_with("arg_") ? key.substr(4) : key] = size ? Value(*size) : text;
  }
  return arguments;
}

class CltuneFile final : public MultiKernelReader {
 public:
  using MultiKernelReader::MultiKernelReader;

  [[nodiscard]] std::string format() const override { return "CLTune"; }
  [[nodiscard]] bool has_list(const std::string& key) const override { return key == "results"; }
  [[nodiscard]] bool recognises(const Json& head) const override {
    return head.contains("results") && !head.contains("kernel_family") &&
           (head.contains("device_compute_units") || has_results());
  }

  void take(const std::string& /*list*/, JsonView result) override {
    const auto parameters = result.at("parameters").members();
    auto& results = table_of(result.at("kernel").text());
    for (const auto parameter : parameters) results.set(parameter.key(), parameter.integer());
    const double time_ms = measured(result.at("time")).value_or(0);
    const bool has_run = time_ms > 0 && time_ms < std::numeric_limits<float>::max();
    results.add(has_run ? Status::ok : Status::launch_failed, time_ms);
  }

 private:
  void describe(const Json& head, ForeignRun& run) const override {
    run.format = "cltune";
    run.device = cltune_device(head);
    run.problem.arguments = described_problem(head, run.problem.kernel);
  }
};

const RegisteredFormat registered_cltune(80, {.name = "cltune",
                                              .reader = make_reader<CltuneFile>,
                                              .holds_a_space = true});

}  // namespace
}  // namespace tuner::db
