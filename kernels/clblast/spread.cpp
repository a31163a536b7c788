#include "kernels/clblast/spread.hpp"

#include "configs/configs.hpp"
#include "tuner/core/entry.hpp"

namespace tuner::kernels::clblast {

std::vector<WeightedShape> spread_of(const std::string& name, const Device& device) {
  const auto path = "spreads/" + name + ".json";
  if (!embedded_configs().contains(path)) return {};
  const NamedValues facts{{"is_cpu", device.is_cpu()},
                          {"compute_units", device.compute_units},
                          {"global_memory", device.global_memory}};
  std::vector<WeightedShape> spread;
  for (const auto& group : Entry(std::string(embedded_config(path)), path).items()) {
    const auto when = group.find("when");
    if (when && !Expression(when->text(), {}, facts).holds({})) continue;
    for (const std::string role : {"search", "guards", "final", "held_out"}) {
      for (const auto& call : group.items_at(role)) {
        auto shape = parse_assignments(call.text());
        const auto weight = value_or<std::int64_t>(shape, "weight", role == "guards" ? 0 : 1);
        shape.erase("weight");
        spread.push_back({shape, static_cast<double>(weight), role == "held_out", role == "final"});
      }
    }
  }
  return spread;
}

}  // namespace tuner::kernels::clblast
