#include "db/result_table.hpp"

#include <algorithm>
#include <cmath>

#include "tuner/core/error.hpp"
#include "tuner/core/json.hpp"

namespace tuner::db {
namespace {

// Each row has a cell in every column, so both need a bound.
constexpr std::size_t most_columns = 500;
constexpr std::size_t most_rows = 10'000'000;
constexpr std::size_t most_cells = 250'000'000;
constexpr std::size_t most_value_bytes = 200'000'000;  // of the distinct values, in memory

void require_room(std::size_t rows, std::size_t columns) {
  if (rows > most_rows || rows * columns > most_cells)
    throw InputError("it has more than " + std::to_string(rows - 1) +
                     " results of one problem; split the file");
}

}  // namespace

std::uint32_t ResultTable::Column::code(const Value& value) {
  if (!cells.empty() && cells.back() != 0 && values[cells.back()] == value) return cells.back();
  const auto [known, is_new] = codes.try_emplace(value, static_cast<std::uint32_t>(values.size()));
  if (is_new) {
    values.push_back(value);
    members.push_back(dump(name) + ":" + dump(value) + ",");
  }
  return known->second;
}

std::size_t ResultTable::column_of(std::string_view name) {
  if (next_column_ < columns_.size() && columns_[next_column_].name == name) return next_column_;
  const auto name_at = [&](std::size_t i) -> std::string_view { return columns_[i].name; };
  const auto place = std::ranges::lower_bound(by_name_, name, {}, name_at);
  if (place != by_name_.end() && name_at(*place) == name) return *place;
  if (columns_.size() == most_columns)
    throw InputError("it has more than " + std::to_string(most_columns) + " parameters");
  require_room(size(), columns_.size() + 1);
  by_name_.insert(place, columns_.size());
  columns_.push_back({.name = std::string(name), .cells = std::vector<std::uint32_t>(size())});
  return columns_.size() - 1;
}

void ResultTable::set(std::string_view name, const Value& value) {
  next_column_ = column_of(name);
  auto& column = columns_[next_column_++];
  if (column.cells.size() > size()) column.cells.pop_back();  // it is named twice
  const auto known = column.values.size();
  column.cells.push_back(column.code(value));
  if (column.values.size() == known) return;
  value_bytes_ += 3 * (sizeof(Value) + column.members.back().size());
  if (value_bytes_ > most_value_bytes)
    throw InputError("its parameters' different values take more than 200 MB");
}

void ResultTable::add(Status status, double time_ms) {
  require_room(size() + 1, columns_.size());
  statuses_.push_back(status);
  times_ms_.push_back(time_ms);
  for (auto& column : columns_) column.cells.resize(size());
  next_column_ = 0;
}

void ResultTable::fill(const std::string& name, const Value& value) {
  auto& column = columns_[column_of(name)];
  std::ranges::replace(column.cells, 0U, column.code(value));
}

void ResultTable::scale_times(double factor) {
  for (auto& time_ms : times_ms_) time_ms *= factor;
}

std::vector<std::string> ResultTable::names() const {
  std::vector<std::string> all;
  for (const auto place : by_name_) all.push_back(columns_[place].name);
  return all;
}

Configuration ResultTable::configuration(std::size_t row) const {
  Configuration configuration;
  for (const auto& column : columns_) {
    if (column.cells[row] != 0)
      configuration.emplace(column.name, column.values[column.cells[row]]);
  }
  return configuration;
}

std::string ResultTable::configuration_json(std::size_t row) const {
  std::size_t length = 1;
  for (const auto& column : columns_) length += column.members[column.cells[row]].size();
  if (length == 1) return "{}";
  std::string text(length, '{');
  char* end = text.data() + 1;
  for (const auto place : by_name_) {
    const auto& member = columns_[place].members[columns_[place].cells[row]];
    end = std::copy_n(member.data(), member.size(), end);
  }
  text.back() = '}';
  return text;
}

// Kelley's epsilon squared: the explained share, less what that many groups explain by chance.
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
  for (const auto place : by_name_) {
    const auto& column = columns_[place];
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
    effects.emplace_back(column.name, std::max(0.0, (between - by_chance) / total));
  }
  std::ranges::stable_sort(effects, std::greater{}, &Effects::value_type::second);
  return effects;
}

}  // namespace tuner::db
