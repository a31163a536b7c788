#include "tools/app/listings.hpp"

#include "kernels/catalogue.hpp"
#include "tuner/core/json.hpp"

namespace tuner::app {

std::vector<int> precisions_of(const Device& device) {
  std::vector<int> numbers;
  for (const auto precision : all_precisions) {
    if (device.missing_extension(precision).empty()) numbers.push_back(number(precision));
  }
  return numbers;
}

std::vector<int> precisions_of(const kernels::Kernel& kernel) {
  std::vector<int> numbers;
  for (const auto precision : kernel.info().precisions) {
    if (precision != Precision::unstated) numbers.push_back(number(precision));
  }
  return numbers;
}

Json device_json(const Device& device) {
  return {{"index", device.index},
          {"name", device.name},
          {"label", device.label},
          {"peaks", device.peaks},
          {"architecture", device.architecture()},
          {"type", device.type},
          {"vendor", device.vendor},
          {"id", device.hardware_id()},
          {"platform", device.platform},
          {"platform_index", device.platform_index},
          {"index_in_platform", device.index_in_platform},
          {"driver", device.driver},
          {"compute_units", device.compute_units},
          {"global_memory", device.global_memory},
          {"local_memory", device.local_memory},
          {"max_work_group_size", device.max_work_group_size},
          {"precisions", precisions_of(device)}};
}

Json kernels_json() {
  auto list = Json::array();
  for (const auto* kernel : kernels::built_in_kernels()) {
    const auto& stock = kernel->info().stock_program;
    const auto program = "clblast_tuner_" + (stock.empty() ? kernel->name() : stock);
    list.push_back({{"name", kernel->name()},
                    {"precisions", precisions_of(*kernel)},
                    {"problem", kernel->info().default_arguments},
                    {"stock_program", kernel->is_clblasts() ? program : ""},
                    {"summary", kernel->info().summary}});
  }
  return list;
}

}  // namespace tuner::app
