#include "tools/app/workload/workload_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "db/formats/table_file.hpp"
#include "kernels/clblast/calls/forms.hpp"
#include "tools/app/values.hpp"
#include "tools/app/workload/call_columns.hpp"
#include "tools/app/workload/workload_columns.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app {
namespace {

namespace calls = kernels::calls;

// A far offset would only make the buffers large. Its alignment is kept.
constexpr std::int64_t offset_grain = 64;

constexpr std::size_t most_different_rows = 300'000;  // more than a trace holds

Value read_field(const std::string& column, const std::string& text, std::int64_t least) {
  const auto word =
      without_prefix(letters_and_digits(text),
                     {"cublasop", "hipblasop", "rocblasoperation", "cublasfillmode", "rocblasfill",
                      "cublasside", "rocblasside", "cublasdiag", "rocblasdiagonal", "cblas"});
  if (column == "beta_zero") {
    if (word == "true" || word == "yes") return std::int64_t{1};
    if (word == "false" || word == "no") return std::int64_t{0};
    return parse_integer(column, whole_number(text), 0, 1);
  }
  std::vector<std::string> choices;
  for (const auto& [number, ours, others] : spellings(column)) {
    if (word == letters_and_digits(ours) || whole_number(text) == std::to_string(number) ||
        std::ranges::count(others, word) > 0)
      return ours;
    choices.push_back(ours);
  }
  if (!choices.empty())
    throw InputError(fmt::format("{} must be one of {}, not '{}'", column, join(choices), text));
  const auto number = parse_integer(column, whole_number(text), least);
  return column.starts_with("offset") ? std::min(number, offset_grain + number % offset_grain)
                                      : number;
}

double read_count(const std::string& text) {
  const auto mark = text.find_first_of(".,");
  const bool may_be_thousands =
      mark != std::string::npos && text.size() - mark == 4 && text[0] != '0';
  auto with_point = text;
  std::ranges::replace(with_point, ',', '.');
  const auto count = parse_number<double>(with_point);
  if (count && *count >= 0 && std::isfinite(*count) && !may_be_thousands) return *count;
  throw InputError(fmt::format(
      "count must be a number from 0 up, without a mark for thousands, not '{}'", text));
}

bool is_routine(const std::string& name) {
  return calls::find_form(name) != nullptr ||
         std::ranges::any_of(calls::families(), [&](const calls::Family& family) {
           return std::ranges::count(family.untuned, name) > 0;
         });
}

// "sgemm" also gives the precision. Other libraries wrap the name: "cublasSgemm_v2", "gemm_ex".
std::pair<std::string, std::optional<Precision>> read_routine(const std::string& text) {
  auto name = without_prefix(letters_and_digits(text),
                             {"cublas", "rocblas", "hipblas", "clblast", "cblas"});
  if (name.ends_with("v2") || name.ends_with("ex")) name.erase(name.size() - 2);
  if (is_routine(name)) return {name, std::nullopt};
  if (name.find_first_of("xhsdcz") != 0 || !is_routine(name.substr(1)))
    throw InputError(
        fmt::format("'{}' is no routine of CLBlast's, such as gemm, gemv or axpy", text));
  return {name.substr(1),
          name[0] == 'x' ? std::nullopt : std::optional(parse_precision(name.substr(0, 1)))};
}

WorkloadCall read_call(Cells cells, Precision usual) {
  const auto take = [&](const char* column, const std::string& otherwise) {
    const auto cell = cells.extract(column);
    return cell ? cell.mapped() : otherwise;
  };
  const auto facts = translate_row(cells);
  const auto [routine, by_letter] = read_routine(take("routine", "gemm"));
  WorkloadCall call{.shape = {{"routine", routine}},
                    .precision = facts.precision.value_or(by_letter.value_or(usual)),
                    .count = read_count(take("count", "1")),
                    .device = take("device", ""),
                    .library = take("library", "")};
  if (by_letter && by_letter != call.precision)
    throw InputError("the routine's letter contradicts the precision");
  const auto* form = calls::find_form(routine);
  const auto sizes = form != nullptr ? form->sizes : "";
  for (const auto& [column, text] : cells) {
    // A program may really have asked for a size of 0.
    const bool needs_one = sizes.find(column) != std::string::npos && call.library.empty();
    call.shape[column] = read_field(column, text, needs_one ? 1 : 0);
  }
  if (form == nullptr) {
    call.obstacle = "a workload does not tune this routine; 'tuner --kernel all' does";
    return call;
  }
  for (const char size : sizes) {
    if (!cells.contains({size}))
      throw InputError(fmt::format("{} needs a value for {}", routine, size));
  }
  const bool is_batch = value_or<std::int64_t>(call.shape, "batch", 1) > 1;
  if (routine == "gemm" && is_batch) call.shape["routine"] = std::string("gemmstridedbatched");
  call.shape = calls::completed(call.shape);
  call.obstacle = facts.obstacle;
  if (is_batch && !call.shape.contains("batch"))
    call.obstacle = "a workload does not tune batches of " + routine;
  if (call.obstacle.empty()) call.obstacle = calls::obstacle(call.shape, call.precision);
  return call;
}

// Ahead of reading the calls, which takes ten times as long.
void require_few_rows(const db::TableFile& table, const std::filesystem::path& path) {
  std::unordered_set<std::uint64_t> rows;
  table.for_each_row([&](const db::TableFile::Row& row) {
    std::string text;
    for (const auto& [column, cell] : row.cells) {
      if (column != "count") text.append(column).append("=").append(cell).append("\n");
    }
    rows.insert(stable_hash(text));
    if (rows.size() > most_different_rows)
      throw InputError(
          fmt::format("{} has more than {} different calls", path.string(), most_different_rows));
  });
}

}  // namespace

WorkloadFile read_workload(const std::filesystem::path& path, Precision usual) {
  const db::TableFile table(path, find_column);
  if (std::ranges::count(table.columns, "n") == 0) {
    throw InputError(
        path.string() +
        " is no table with the columns m, n and k: no header line in its first 100 kB names them");
  }
  try {
    for (const auto& heading : table.unknown_columns) require_harmless_heading(heading);
  } catch (const InputError& error) {
    throw InputError(path.string() + ": " + error.what());
  }
  require_few_rows(table, path);

  WorkloadFile file{.has_counts = std::ranges::count(table.columns, "count") > 0};
  std::map<std::tuple<std::string, std::string, preload::Call>, std::size_t> places;
  table.for_each_row([&](db::TableFile::Row row) {
    WorkloadCall call;
    try {
      for (const auto& [heading, text] : row.unknown_cells) require_harmless_cell(heading, text);
      call = read_call(std::move(row.cells), usual);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}, line {}: {}", path.string(), row.line, error.what()));
    }
    if (call.count == 0) return;
    const auto [place, is_new] = places.emplace(
        std::tuple(call.device, call.obstacle, call_of(call.shape, number(call.precision)).key()),
        file.calls.size());
    if (is_new) {
      file.calls.push_back(std::move(call));
      return;
    }
    auto& first = file.calls[place->second];
    if (call.count > first.count) first.shape = call.shape;
    first.count += call.count;
  });
  if (file.calls.empty()) throw InputError(path.string() + " lists no calls");
  if (!table.unknown_columns.empty())
    log::info("Note: ignoring these columns of {}: {}.", path.string(),
              join(table.unknown_columns));
  return file;
}

}  // namespace tuner::app
