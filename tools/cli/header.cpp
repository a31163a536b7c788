#include "tools/cli/header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "configs/configs.hpp"
#include "kernels/calls/forms.hpp"
#include "kernels/clblast/tables.hpp"
#include "tools/cli/call_columns.hpp"
#include "tuner/error.hpp"
#include "tuner/text.hpp"

namespace tuner::cli {
namespace {

namespace calls = kernels::calls;
using kernels::clblast::by_table;

// The header is not told its strides; see Strides.
constexpr const char* strided_routine = "gemmstridedbatched";
constexpr std::size_t most_parameters = 16;  // of a table

enum class Origin { workload = -1, library = 0, winner = 1 };

const Configuration& set_at(const Lineup& lineup, int index) {
  return index == own_path ? lineup.own : lineup.sets.at(static_cast<std::size_t>(index));
}

double plain_ms(const Assignment& call, int set) {
  const double ms = set == own_path ? call.own_ms : call.plain_ms.at(static_cast<std::size_t>(set));
  return ms > 0 ? ms : HUGE_VAL;
}

// The single set, unless it gains only by keeping scratch memory, as the header cannot.
int usual_set(const Lineup& lineup) {
  double gain = 0;
  for (const auto& call : lineup.calls) {
    if (!lineup.single_serves.empty() && std::isfinite(plain_ms(call, 0)))
      gain += call.count * (call.own_ms - plain_ms(call, 0));
  }
  return gain > 0 ? 0 : own_path;
}

template <typename Item>
std::size_t place_in(std::vector<Item>& items, const Item& item) {
  const auto place = static_cast<std::size_t>(std::ranges::find(items, item) - items.begin());
  if (place == items.size()) items.push_back(item);
  return place;
}

class Header {
 public:
  void add(const Shipment& shipment) {
    model_ = place_in(models_, shipment.device.model());
    precision_ = number(shipment.precision);
    known_rows_.clear();
    std::map<std::string, std::size_t> winners;
    for (const auto& kernel : shipment.kernels)
      winners[kernel.table] = row(kernel.table, kernel.parameters, Origin::winner);
    for (const auto& stored : shipment.lineups) add_tuned_calls(stored.lineup);
    for (const auto& family : calls::families()) {
      const auto latest = std::ranges::find(
          shipment.lineups, &family,
          [](const db::StoredLineup& stored) { return &calls::family_of(stored.subject.problem); });
      if (latest != shipment.lineups.end()) add_other_calls(family, latest->lineup, winners);
    }
  }

  [[nodiscard]] std::string text() const {
    std::string models;
    for (const auto& model : models_) models += "    " + c_literal(model) + ",\n";
    return fill_in(
        embedded_config("header.h.in"),
        {{"INFLATION", fmt::to_string(kernels::clblast::GemmTiling::most_unseen_inflation)},
         {"RULES", rules_},
         {"ROWS", join(rows_, "")},
         {"MODELS", models},
         {"SLOTS", std::to_string(slots_.size())}});
  }

 private:
  std::size_t row(const std::string& table, const Configuration& values, Origin origin) {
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
    rows_.push_back(fmt::format("    {{{}, {}, {}, {}, {}, {},\n     {{{}}},\n     {{{}}}}},\n",
                                model_, place_in(slots_, std::pair(precision_, table)),
                                static_cast<int>(origin), precision_, c_literal(table),
                                names.size(), join(names), fmt::join(numbers, ", ")));
    return known->second;
  }

  std::map<std::string, std::size_t> rows_of(const Lineup& lineup, int set) {
    std::map<std::string, std::size_t> rows;
    for (const auto& [table, values] : by_table(lineup.own))
      rows[table] = row(table, values, Origin::library);
    const auto tables = by_table(set_at(lineup, set));
    for (auto& [table, index] : rows) index = row(table, tables.at(table), Origin::workload);
    return rows;
  }

  void add_rule(const std::string& routine, const std::vector<int>& call,
                const std::vector<double>& guard, const std::map<std::string, std::size_t>& rows) {
    std::string list;
    for (const auto& [table, index] : rows) list += std::to_string(index) + ", ";
    rules_ += fmt::format("    {{{}, {}, {}, {{{}}}, {{{}}}, {{{}-1}}}},\n", model_, precision_,
                          c_literal(routine), fmt::join(call, ", "), fmt::join(guard, ", "), list);
  }

  void add_tuned_calls(const Lineup& lineup) {
    using enum preload::Field;
    for (const auto& tuned : lineup.calls) {
      const auto call = call_of(tuned.shape, precision_);
      if (call.name() == strided_routine) continue;
      std::vector<int> key;
      for (const auto field : {layout, trans_a, trans_b, m, n, k})
        key.push_back(std::max(call[field], 0));
      add_rule(std::string(call.name()), key, {0}, rows_of(lineup, set_in_header(lineup, tuned)));
    }
  }

  // The single set where it serves, and else what there was before any workload's set.
  void add_other_calls(const calls::Family& family, const Lineup& lineup,
                       const std::map<std::string, std::size_t>& winners) {
    const auto own = rows_of(lineup, own_path);
    auto before = own;
    for (auto& [table, index] : before) index = winners.contains(table) ? winners.at(table) : index;
    for (const auto& routine : family.routines()) {
      if (usual_set(lineup) == own_path || routine == strided_routine ||
          std::ranges::count(lineup.single_serves, routine) == 0) {
        add_rule(routine, {0}, {0}, routine == strided_routine ? own : before);
      } else if (routine.starts_with("gemm")) {
        const auto [tile, threshold] = kernels::clblast::tiling_of(lineup.sets.front());
        add_rule(
            routine, {0},
            {tile.m, tile.n, tile.k, threshold, kernels::clblast::tiling_of(lineup.own).threshold},
            rows_of(lineup, 0));
        add_rule(routine, {0}, {0}, own);
      } else {
        add_rule(routine, {0}, {0}, rows_of(lineup, 0));
      }
    }
  }

  std::vector<std::string> models_;
  std::vector<std::pair<int, std::string>> slots_;
  std::vector<std::string> rows_;
  std::string rules_;

  // Of the shipment that is being added.
  std::size_t model_ = 0;
  int precision_ = 0;
  std::map<std::pair<std::string, Configuration>, std::size_t> known_rows_;
};

}  // namespace

int set_in_header(const Lineup& lineup, const Assignment& call) {
  const int usual = usual_set(lineup);
  const auto usual_tables = by_table(set_at(lineup, usual));
  const auto cost_ms = [&](int set) {
    double ms = plain_ms(call, set);
    for (const auto& [table, values] : by_table(set_at(lineup, set)))
      ms += values == usual_tables.at(table) ? 0 : 2 * lineup.switch_ms;
    return ms;
  };
  return std::ranges::min({usual, call.set, own_path}, {}, cost_ms);
}

std::string header_text(const std::vector<Shipment>& shipments) {
  Header header;
  for (const auto& shipment : shipments) header.add(shipment);
  return header.text();
}

}  // namespace tuner::cli
