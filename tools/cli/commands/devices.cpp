#include <fmt/core.h>

#include "kernels/peaks.hpp"
#include "tools/app/listings.hpp"
#include "tools/cli/flags/common_flags.hpp"
#include "tools/cli/print/table.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"
#include "tuner/process/pool.hpp"

namespace tuner::cli {
namespace {

void print_json(const std::vector<Device>& devices) {
  auto list = Json::array();
  for (const auto& device : devices) list.push_back(app::device_json(device));
  fmt::print("{}\n", dump(list, 2));
}

void print_text(const std::vector<Device>& devices) {
  Table table{{"device", "name", "type", "units", "memory", "precisions", "platform", "driver"}};
  for (const auto& device : devices) {
    std::vector<std::string> precisions;
    for (const int precision : app::precisions_of(device))
      precisions.push_back(std::to_string(precision));
    table.push_back({std::to_string(device.index),
                     device.label.empty() ? device.name : app::full_name(device), device.type,
                     std::to_string(device.compute_units),
                     format_bytes(static_cast<double>(device.global_memory)), join(precisions, " "),
                     fmt::format("{}: {}", device.platform_index, device.platform), device.driver});
  }
  if (!devices.empty()) print_table(table);
  for (const auto& device : devices) {
    if (!device.supports(Language::opencl))
      fmt::print("Device {} runs only CUDA kernels, since no OpenCL driver lists it.\n",
                 device.index);
    std::vector<std::string> peaks;
    for (const auto& [name, peak] : device.peaks) {
      peaks.push_back(name == kernels::peaks::bandwidth
                          ? fmt::format("{:.0f} GB/s", peak)
                          : fmt::format("{:.0f} GFLOPS in precision {}", peak,
                                        name.substr(name.find('_') + 1)));
    }
    if (!peaks.empty())
      fmt::print("The peaks of device {}: {}.\n", device.index, printable(join(peaks)));
  }
}

class Devices final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"devices", "List the devices, and say why one is missing", "tuner devices"};
  }

  void declare(Flags& flags) override { common_.declare(flags); }

  int run() override {
    auto inventory = list_devices(common_.context().worker_command());
    inventory.devices = app::with_label_and_peaks(common_.context(), inventory.devices);
    common_.json ? print_json(inventory.devices) : print_text(inventory.devices);
    for (const auto& hint : inventory.hints) log::info("Note: {}", hint);
    if (inventory.devices.empty()) throw JobError("there is no OpenCL or CUDA device");
    return 0;
  }

 private:
  CommonFlags common_;
};

}  // namespace

std::unique_ptr<Command> devices_command() { return std::make_unique<Devices>(); }

}  // namespace tuner::cli
