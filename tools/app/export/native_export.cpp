#include "tools/app/export/native_export.hpp"

#include "configs/configs.hpp"
#include "kernels/catalogue.hpp"
#include "kernels/native/native_kernel.hpp"
#include "kernels/spaces.hpp"
#include "tools/app/export/c_text.hpp"
#include "tools/app/export/export_bundle.hpp"
#include "tools/app/export/host_code.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app {

std::string native_export(const db::Winner& winner) {
  const auto& [device, software, problem] = winner.subject;
  auto set = kernels::spell_parameters(problem, winner.standing.configuration);
  const auto variant =
      dynamic_cast<const kernels::native::NativeKernel&>(kernels::kernel_for(problem))
          .variant(problem);
  if (software.id != variant.fingerprint()) {
    log::warning(
        "this winner was found with another version of the kernel; 'tuner verify' "
        "checks it with this one.");
    if (!device.max_work_items.empty()) set = overlay(kernels::default_set(problem, device), set);
  }
  const kernels::native::Recipe recipe(variant, set, problem.arguments);
  const auto prefix = "tuned_" + problem.kernel;
  return fill_in(embedded_config("native.h.in"),
                 {{"PROBLEM", to_text(with_criterion(problem, {}))},
                  {"PARAMETERS", to_text(set)},
                  {"ABOUT", join(recipe.about, "\n   ")},
                  {"SOURCE", recipe.definitions + variant.source()},
                  {"NAME", prefix},
                  {"DEVICE", c_literal(device.name)},
                  {"HOST_CODE", host_code(variant, recipe, prefix, Constants::fixed)}});
}

}  // namespace tuner::app
