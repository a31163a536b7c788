#include "tools/app/workload/call_columns.hpp"

#include <algorithm>
#include <limits>
#include <map>

namespace tuner::app {

const std::vector<Spelling>& spellings(std::string_view column) {
  static const std::vector<Spelling> transposes{
      {111, "N", {"no", "none", "notrans", "false", "0"}},
      {112, "T", {"yes", "y", "trans", "transpose", "transposed", "true", "1"}},
      {113, "C", {"conj", "conjugate", "conjtrans", "conjugatetranspose", "h"}}};
  static const std::map<std::string_view, std::vector<Spelling>> all{
      {"layout",
       {{101, "row", {"r", "rowmajor"}}, {102, "col", {"column", "colmajor", "columnmajor"}}}},
      {"trans_a", transposes},
      {"trans_b", transposes},
      {"triangle", {{121, "upper", {"u"}}, {122, "lower", {"l"}}}},
      {"diagonal", {{131, "non-unit", {"n"}}, {132, "unit", {"u"}}}},
      {"side", {{141, "left", {"l"}}, {142, "right", {"r"}}}}};
  static const std::vector<Spelling> none;
  const auto found = all.find(column);
  return found == all.end() ? none : found->second;
}

Shape shape_of(const preload::Call& call) {
  Shape shape{{"routine", std::string(call.name())}};
  for (std::size_t i = 0; i < call.fields.size(); ++i) {
    if (call.fields[i] == preload::Call::absent) continue;
    const auto& words = spellings(preload::field_names[i]);
    const auto word = std::ranges::find(words, call.fields[i], &Spelling::number);
    shape.emplace(preload::field_names[i],
                  word == words.end() ? Value(std::int64_t{call.fields[i]}) : word->word);
  }
  return shape;
}

preload::Call call_of(const Shape& shape, int precision) {
  preload::Call call;
  call.routine = preload::routine_name(to_text(shape.at("routine")));
  call.precision = precision;
  for (std::size_t i = 0; i < call.fields.size(); ++i) {
    const auto name = preload::field_names[i];
    const auto cell = shape.find(name);
    if (cell == shape.end()) continue;
    const auto& words = spellings(name);
    const auto word = std::ranges::find(words, to_text(cell->second), &Spelling::word);
    call.fields[i] = word != words.end()
                         ? word->number
                         : static_cast<std::int32_t>(std::min<std::int64_t>(
                               integer(shape, name), std::numeric_limits<std::int32_t>::max()));
  }
  return call;
}

}  // namespace tuner::app
