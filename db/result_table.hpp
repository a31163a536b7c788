// The results of one problem, by columns: a million of them take about 100 MB.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "tuner/core/trial.hpp"

namespace tuner::db {

// The share of the variance of log time that each parameter explains on its own, the largest first.
using Effects = std::vector<std::pair<std::string, double>>;

class ResultTable {
 public:
  // To add a result, set() each parameter, in any order, and then call add(). A failure's time is
  // ignored.
  void set(std::string_view name, const Value& value);
  void add(Status status, double time_ms);

  // Gives the results that lack this parameter a value for it.
  void fill(const std::string& name, const Value& value);
  void scale_times(double factor);

  [[nodiscard]] std::size_t size() const { return statuses_.size(); }
  [[nodiscard]] std::vector<std::string> names() const;  // sorted
  [[nodiscard]] Status status(std::size_t row) const { return statuses_[row]; }
  [[nodiscard]] double time_ms(std::size_t row) const { return times_ms_[row]; }
  [[nodiscard]] Configuration configuration(std::size_t row) const;
  [[nodiscard]] std::string configuration_json(std::size_t row) const;  // as the database has it

  // Empty if there are too few results to tell.
  [[nodiscard]] Effects effects() const;

 private:
  struct Column {
    std::uint32_t code(const Value& value);

    std::string name;
    std::map<Value, std::uint32_t> codes;
    std::vector<Value> values{Value()};    // by code; 0 stands for none
    std::vector<std::string> members{""};  // of a JSON object
    std::vector<std::uint32_t> cells;
  };

  std::size_t column_of(std::string_view name);

  std::vector<Column> columns_;  // in order of first use, which most results repeat
  std::vector<std::size_t> by_name_;
  std::size_t next_column_ = 0;
  std::size_t value_bytes_ = 0;
  std::vector<Status> statuses_;
  std::vector<double> times_ms_;
};

}  // namespace tuner::db
