#include <fmt/core.h>

#include "tools/app/listings.hpp"
#include "tools/app/upkeep/device_label.hpp"
#include "tools/cli/flags/common_flags.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/text.hpp"
#include "tuner/process/pool.hpp"

namespace tuner::cli {
namespace {

class Name final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"name", "Give a device a name, which all commands then show and take",
            "tuner name 0 lab-gpu"};
  }

  void declare(Flags& flags) override {
    flags.operand("DEVICE", device_,
                  "A number, an id, or a part of a present or stored device's name");
    flags.operand("NAME", label_, "The new name; \"\" takes it away");
    common_.declare(flags);
  }

  int run() override {
    const auto context = common_.context();
    const auto device =
        app::label_device(context, list_devices(context.worker_command()).devices, device_, label_);
    if (common_.json) {
      fmt::print("{}\n", dump(app::device_json(device), 2));
    } else {
      fmt::print("{} {}.\n", printable(device.name),
                 device.label.empty() ? "has no other name now" : "is now called " + device.label);
    }
    return 0;
  }

 private:
  std::string device_;
  std::string label_;
  CommonFlags common_;
};

}  // namespace

std::unique_ptr<Command> name_command() { return std::make_unique<Name>(); }

}  // namespace tuner::cli
