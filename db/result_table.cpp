#include "db/result_table.hpp"

#include <algorithm>
#include <cmath>

#include "tuner/json.hpp"

namespace tuner::db {

std::uint32_t ResultTable::Column::code(const std::string& name, const Value& value) {
  const auto [known, is_new] = codes.try_emplace(value, static_cast<std::uint32_t>(values.size()));
  if (is_new) {
    values.push_back(value);
    members.push_back(dump(name) + ":" + dump(value));
  }
  return known->second;
}

void ResultTable::add(const Configuration& configuration, Status status, double time_ms) {
  auto place = columns_.begin();  // both are in order, and mostly have the same names
  for (const auto& [name, value] : configuration) {
    if (place == columns_.end() || place->first != name) place = columns_.try_emplace(name).first;
    auto& column = (place++)->second;
    column.cells.resize(size());
    column.cells.push_back(column.code(name, value));
  }
  statuses_.push_back(status);
  times_ms_.push_back(time_ms);
  for (auto& [name, column] : columns_) column.cells.resize(size());
}

void ResultTable::fill(const std::string& name, const Value& value) {
  auto& column = columns_[name];
  column.cells.resize(size());
  std::ranges::replace(column.cells, 0U, column.code(name, value));
}

void ResultTable::scale_times(double factor) {
  for (auto& time_ms : times_ms_) time_ms *= factor;
}

Configuration ResultTable::configuration(std::size_t row) const {
  Configuration configuration;
  for (const auto& [name, column] : columns_) {
    if (column.cells[row] != 0) configuration.emplace(name, column.values[column.cells[row]]);
  }
  return configuration;
}

std::string ResultTable::configuration_json(std::size_t row) const {
  constexpr std::size_t usual_member = 16;
  std::string text = "{";
  text.reserve(usual_member * columns_.size());
  for (const auto& [name, column] : columns_) {
    if (column.cells[row] == 0) continue;
    if (text.size() > 1) text += ',';
    text += column.members[column.cells[row]];
  }
  text += '}';
  return text;
}

// Less what so many groups would explain by chance: Kelley's epsilon squared.
Effects ResultTable::effects() const {
  constexpr std::size_t fewest_results = 8;
  std::vector<std::pair<std::size_t, double>> logs;
  double sum = 0;
  for (std::size_t row = 0; row < size(); ++row) {
    if (!is_failure(statuses_[row])) sum += logs.emplace_back(row, std::log(times_ms_[row])).second;
  }
  const auto count = static_cast<double>(logs.size());
  double total = 0;
  for (auto& [row, value] : logs) total += std::pow(value -= sum / count, 2);
  if (logs.size() < fewest_results || total < 1e-12) return {};

  Effects effects;
  for (const auto& [name, column] : columns_) {
    std::vector<std::pair<double, double>> groups(column.values.size());  // sum and size
    for (const auto& [row, value] : logs) {
      groups[column.cells[row]].first += value;
      groups[column.cells[row]].second += 1;
    }
    std::erase_if(groups, [](const auto& group) { return group.second == 0; });
    if (groups.size() < 2 || groups.size() == logs.size()) continue;
    double between = 0;
    for (const auto& [group_sum, members] : groups) between += group_sum * group_sum / members;
    const auto kinds = static_cast<double>(groups.size());
    const double by_chance = (kinds - 1) * (total - between) / (count - kinds);
    effects.emplace_back(name, std::max(0.0, (between - by_chance) / total));
  }
  std::ranges::stable_sort(effects, std::greater{}, &Effects::value_type::second);
  return effects;
}

}  // namespace tuner::db
