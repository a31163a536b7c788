// The results that KTT, the Kernel Tuning Toolkit, saves as JSON.
#include "db/formats/foreign.hpp"
#include "db/formats/format.hpp"
#include "tuner/core/json.hpp"

namespace tuner::db {
namespace {

Status ktt_status(std::string_view word) {
  if (word == "Ok") return Status::ok;
  if (word == "ValidationFailed") return Status::wrong_result;
  if (word == "CompilationFailed") return Status::build_failed;
  if (word == "ComputationFailed" || word == "DeviceLimitsExceeded") return Status::launch_failed;
  throw InputError("'" + std::string(word) + "' is no Status of KTT's");
}

class KttFile final : public Reader {
 public:
  explicit KttFile(InputFile file) : file_(std::move(file)) {}

  [[nodiscard]] std::string format() const override { return "KTT"; }
  [[nodiscard]] bool has_list(const std::string& key) const override { return key == "Results"; }
  [[nodiscard]] bool recognises(const Json& head) const override {
    return head.contains("Results") && head.contains("Metadata") &&
           (head["Metadata"].contains("KttVersion") || !kernels_.empty());
  }

  void take(const std::string& /*list*/, Item result) override {
    auto& results = table_of(kernels_, result.at("KernelName").text());
    for (const auto pair : result.at("Configuration").elements())
      results.set(pair.at("Name").text(), pair.at("Value").value());
    const auto status = ktt_status(result.at("Status").text());
    const double time = status == Status::ok ? measured(result.at("TotalDuration")).value_or(0) : 0;
    results.add(status == Status::ok && time <= 0 ? Status::launch_failed : status, time);
  }

  void finish(const Json& head) override {
    if (kernels_.empty()) throw NoResults("it holds no results");
    const auto& metadata = head.at("Metadata");
    const auto unit = text_at(metadata, "TimeUnit");
    if (unit.empty()) throw InputError("its Metadata has no TimeUnit");
    for (auto& [kernel, results] : kernels_) {
      Sheet sheet{.format = "ktt",
                  .device = {.name = text_at(metadata, "Device"),
                             .platform = text_at(metadata, "Platform")},
                  .problem = {kernel, Precision::unstated},
                  .results = std::move(results)};
      sheet.results.scale_times(milliseconds_in(unit));
      complete_names(sheet, file_.names, stem_of(file_.file_name));
      apply_objective(sheet, Metrics(file_.names.objective), "");
      file_.sink(sheet);
    }
  }

 private:
  InputFile file_;
  KernelTables kernels_;
};

std::shared_ptr<Reader> ktt_reader(const InputFile& file) {
  return std::make_shared<KttFile>(file);
}

const RegisteredFormat registered_ktt(70,
                                      {.name = "ktt", .reader = ktt_reader, .holds_a_space = true});

}  // namespace
}  // namespace tuner::db
