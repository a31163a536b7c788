// The results that KTT, the Kernel Tuning Toolkit, saves as JSON.
#include "db/formats/foreign.hpp"
#include "db/formats/format.hpp"
#include "db/formats/json_view.hpp"

namespace tuner::db {
namespace {

Status ktt_status(std::string_view word) {
  if (word == "Ok") return Status::ok;
  if (word == "ValidationFailed") return Status::wrong_result;
  if (word == "CompilationFailed") return Status::build_failed;
  if (word == "ComputationFailed" || word == "DeviceLimitsExceeded") return Status::launch_failed;
  throw InputError("'" + std::string(word) + "' is no Status of KTT's");
}

class KttFile final : public MultiKernelReader {
 public:
  using MultiKernelReader::MultiKernelReader;

  [[nodiscard]] std::string format() const override { return "KTT"; }
  [[nodiscard]] bool has_list(const std::string& key) const override { return key == "Results"; }
  [[nodiscard]] bool recognises(const Json& head) const override {
    return head.contains("Results") && head.contains("Metadata") &&
           (head["Metadata"].contains("KttVersion") || has_results());
  }

  void take(const std::string& /*list*/, JsonView result) override {
    auto& results = table_of(result.at("KernelName").text());
    for (const auto pair : result.at("Configuration").elements())
      results.set(pair.at("Name").text(), pair.at("Value").value());
    const auto status = ktt_status(result.at("Status").text());
    const double time = status == Status::ok ? measured(result.at("TotalDuration")).value_or(0) : 0;
    results.add(status == Status::ok && time <= 0 ? Status::launch_failed : status, time);
  }

 private:
  void describe(const Json& head, ForeignRun& run) const override {
    const auto& metadata = head.at("Metadata");
    const auto unit = text_at(metadata, "TimeUnit");
    if (unit.empty()) throw InputError("its Metadata has no TimeUnit");
    run.format = "ktt";
    run.device = {.name = text_at(metadata, "Device"), .platform = text_at(metadata, "Platform")};
    run.results.scale_times(milliseconds_in(unit));
  }
};

const RegisteredFormat registered_ktt(70, {.name = "ktt",
                                           .reader = make_reader<KttFile>,
                                           .holds_a_space = true});

}  // namespace
}  // namespace tuner::db
