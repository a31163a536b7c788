#include "tools/app/export/header.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include <set>
#include "configs/configs.hpp"
#include "kernels/clblast/tables.hpp"
#include "tools/app/export/c_text.hpp"
#include "tools/app/export/header_native.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app {
namespace {

constexpr std::size_t most_parameters = 16;  // of a table

template <typename Item>
std::size_t place_in(std::vector<Item>& items, const Item& item) {
  const auto place = static_cast<std::size_t>(std::ranges::find(items, item) - items.begin());
  if (place == items.size()) items.push_back(item);
  return place;
}

// The one that tuner_apply follows.
const DispatchRule& rule_for_any_call(const RuleGroup& group, std::size_t alignment) {
  auto call = tuner_describe(preload::any_routine, 0, 0, 0, 0, 0, 0);
  call.alignment = alignment;
  return *std::ranges::find_if(group.rules, [&](const DispatchRule& rule) {
    return tuner_fits(rule.routines_text().c_str(), &rule.condition, &call) != 0;
  });
}

// The tables that some rule changes.
std::set<std::string> changed_tables(const RuleGroup& group) {
  std::set<std::string> tables;
  for (const auto& rule : group.rules) {
    for (const auto& [table, set] : rule.sets) {
      if (set != group.defaults.at(table)) tables.insert(table);
    }
  }
  return tables;
}

// If the rules set Gemm's tiles or its threshold: each pair of the two that the library may hold,
// by default or from a rule. The rules are safe only beside those defaults.
std::set<Configuration> tilings_of(const RuleGroup& group) {
  using kernels::clblast::threshold_table;
  using kernels::clblast::with_table;
  if (!group.defaults.contains("Xgemm")) return {};
  const auto tiling = [](const TableSets& sets) {
    return with_table(with_table({}, "Xgemm", sets.at("Xgemm")), threshold_table,
                      sets.at(threshold_table));
  };
  std::set all{tiling(group.defaults)};
  for (const auto& rule : group.rules) all.insert(tiling(rule.sets));
  return all.size() > 1 ? all : std::set<Configuration>();
}

// Calls of GemmTempBufferSize whose answers tell this set's threshold, tiles and variant from any
// other's. A call with an offset copies all three matrices.
std::vector<std::string> probes_of(const Configuration& set, Precision precision) {
  const auto tiling = kernels::clblast::tiling_of(set);
  const auto probe = [&](const kernels::clblast::Product& call, int offset, bool is_copied) {
    const auto [m, n, k] = tiling.padded(call);
    const double elements =
        is_copied && !call.is_below(tiling.threshold) ? m * k + n * k + m * n : 0;
    return fmt::format("{{{:.0f}, {:.0f}, {:.0f}, {}, {:.0f}}}", call.m, call.n, call.k, offset,
                       elements * static_cast<double>(element_bytes(precision)));
  };
  constexpr double largest_side = 1 << 14;  // whose bytes a double holds exactly
  const double edge = std::clamp(tiling.threshold, 2.0, largest_side);
  const auto [tile_m, tile_n, tile_k] = tiling.tile;
  const auto step = static_cast<double>(
      std::lcm(std::lcm(std::lround(tile_m), std::lround(tile_n)), std::lround(tile_k)));
  const double whole = std::ceil(edge / step) * step;
  // CLBlast's releases disagree on which tile pads m under GEMMK=1.
  const bool is_rotated = integer(set, "Xgemm.GEMMK") == 1;
  return {probe({edge, edge, edge - 1}, 1, true), probe({edge, edge, edge}, 1, true),
          probe({whole + 1, (is_rotated ? 1 : 2) * whole + 1, 3 * whole + 1}, 1, true),
          probe({whole, whole, whole}, 0, is_rotated)};
}

class Header {
 public:
  void add(const ExportBundle& bundle) {
    model_ = place_in(model_keys_, bundle.device.model());
    if (model_ == models_.size()) models_.push_back({bundle.device});
    keep_common(models_[model_].drivers, bundle.drivers);
    precision_ = number(bundle.precision);
    known_rows_.clear();
    native_.add(bundle, model_);
    for (const auto& group : bundle.rules) {
      const auto tables = changed_tables(group);
      for (const auto& rule : group.rules) add_rule(rule, tables);
      for (const auto& tiling : tilings_of(group)) {
        tilings_ += fmt::format("    {{{}, {}, {}, {{{}}}}},\n", model_, precision_, group_,
                                join(probes_of(tiling, bundle.precision)));
      }
      ++group_;
      const auto& applied = rule_for_any_call(group, bundle.device.is_cpu() ? 0 : SIZE_MAX);
      omits_fastest_ |= std::ranges::any_of(bundle.kernels, [&](const KernelSet& kernel) {
        const auto set = applied.sets.find(kernel.table);
        return set != applied.sets.end() && set->second != overlay(set->second, kernel.parameters);
      });
    }
  }

  [[nodiscard]] HeaderFile file() const {
    std::string models;
    for (const auto& [device, drivers] : models_) {
      models += fmt::format(
          "    {{{}, {}, {}}},\n", c_literal(device.model_name()), c_literal(device.architecture()),
          c_literal(drivers && !drivers->empty() ? trimmed(drivers->front()) : ""));
    }
    return {fill_in(embedded_config("header.h.in"),
                    {{"RULE", std::string(embedded_config("dispatch_rule.h"))},
                     {"OVERLAP", std::string(embedded_config("overlap.h"))},
                     {"NATIVE", native_.text()},
                     {"RULES", rules_},
                     {"TILINGS", tilings_},
                     {"GROUPS", std::to_string(std::max(group_, 1))},
                     {"ROWS", join(rows_, "")},
                     {"MODELS", models},
                     {"SLOTS", std::to_string(std::max<std::size_t>(slots_.size(), 1))}}),
            omits_fastest_};
  }

 private:
  struct Model {
    Device device;
    std::optional<std::vector<std::string>> drivers;
  };

  std::size_t row(const std::string& table, const Configuration& values) {
    const auto [known, is_new] = known_rows_.try_emplace({table, values}, rows_.size());
    if (!is_new) return known->second;
    if (values.size() > most_parameters)
      throw InputError("a stored set has too many parameters for " + table);
    std::vector<std::string> names;
    std::vector<std::int64_t> numbers;
    for (const auto& [name, value] : values) {
      names.push_back(c_literal(name));
      numbers.push_back(integer(values, name));
    }
    rows_.push_back(fmt::format("    {{{}, {}, {}, {}, {},\n     {{{}}},\n     {{{}}}}},\n", model_,
                                place_in(slots_, std::pair(precision_, table)), precision_,
                                c_literal(table), names.size(), join(names),
                                fmt::join(numbers, ", ")));
    return known->second;
  }

  void add_rule(const DispatchRule& rule, const std::set<std::string>& tables) {
    std::string rows;
    for (const auto& table : tables) rows += fmt::format("{}, ", row(table, rule.sets.at(table)));
    rules_ +=
        fmt::format("    {{{}, {}, {}, {},\n     {},\n     {{{}-1}}}},\n", model_, precision_,
                    group_, c_literal(rule.routines_text()), c_initializer(rule.condition), rows);
  }

  std::vector<std::string> model_keys_;
  std::vector<Model> models_;
  std::vector<std::pair<int, std::string>> slots_;
  std::vector<std::string> rows_;
  std::string rules_;
  std::string tilings_;
  HeaderNative native_;
  int group_ = 0;
  bool omits_fastest_ = false;

  // Of the bundle that is being added.
  std::size_t model_ = 0;
  int precision_ = 0;
  std::map<std::pair<std::string, Configuration>, std::size_t> known_rows_;
};

}  // namespace

HeaderFile header_file(const std::vector<ExportBundle>& bundles) {
  Header header;
  for (const auto& bundle : bundles) header.add(bundle);
  return header.file();
}

}  // namespace tuner::app
