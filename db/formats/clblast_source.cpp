#include "db/formats/clblast_source.hpp"

#include <fmt/core.h>

#include <istream>
#include <sstream>

#include "db/formats/clblast_families.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner::db {
namespace {

std::vector<std::string> quoted_parts(const std::string& line) {
  std::vector<std::string> parts;
  std::istringstream rest(line);
  for (std::string part; std::getline(rest, part, '"') && std::getline(rest, part, '"');)
    parts.push_back(trimmed(part));
  return parts;
}

// What stands between `start` and the next `end`; empty if the line lacks either.
std::string part_after(const std::string& line, std::string_view start, char end) {
  const auto from = line.find(start);
  const auto to = line.find(end, from);
  return to == std::string::npos ? "" : line.substr(from + start.size(), to - from - start.size());
}

// A table's heading names its parameters. It lists vendors, each of them architectures, and each of
// those devices, all on lines of their own.
class ClblastTable {
 public:
  explicit ClblastTable(ImportWriter& writer) : writer_(writer) {}

  void take(const std::string& line) {
    const auto texts = quoted_parts(line);
    if (line == "};") is_closed_ = true;
    if (texts.empty() || line.starts_with("//") || line.starts_with('#')) return;
    if (const auto precision = part_after(line, "Precision::k", ','); !precision.empty()) {
      take_heading(precision, texts);
    } else if (const auto type = part_after(line, "kDeviceType", ','); !type.empty()) {
      type_ = type == "Accelerator" ? "accelerator" : type == "All" ? "default" : type;
      names_ = {.vendor = texts.front()};
    } else if (line.find("Name{") == std::string::npos) {
      names_.architecture = texts.front() == "default" ? "" : texts.front();
    } else {
      names_.name = texts.front();
      take_row(part_after(line, "Params{", '}'));
    }
  }

  [[nodiscard]] bool is_closed() const { return is_closed_; }

 private:
  void take_heading(const std::string& precision, const std::vector<std::string>& texts) {
    static const std::map<std::string, Precision> precisions{{"Half", Precision::f16},
                                                             {"Single", Precision::f32},
                                                             {"Double", Precision::f64},
                                                             {"ComplexSingle", Precision::c32},
                                                             {"ComplexDouble", Precision::c64}};
    if (!precisions.contains(precision)) throw InputError("unknown precision k" + precision);
    problem_ = {"", precisions.at(precision)};
    for (const char each : texts.front()) {  // "XgemvFastRot" is xgemv_fast_rot
      const auto letter = static_cast<unsigned char>(each);
      if (std::isupper(letter) != 0 && !problem_.kernel.empty()) problem_.kernel += '_';
      problem_.kernel += static_cast<char>(std::tolower(letter));
    }
    parameters_.assign(texts.begin() + 1, texts.end());
  }

  void take_row(const std::string& values) {
    if (parameters_.empty() || type_.empty())
      throw InputError("a device comes before its table or its vendor");
    if (names_.name.empty()) return;  // some contributors' drivers gave none
    Configuration set;
    std::istringstream list(values);
    for (const auto& name : parameters_) {
      std::string text;
      std::getline(list, text, ',');
      const auto value = parse_number<std::int64_t>(trimmed(text));
      if (!value) throw InputError(fmt::format("{} has no whole number for {}", names_.name, name));
      set[name] = *value;
    }
    writer_.add_untimed_set({with_clblast_names({.type = type_}, names_), {}, problem_}, set);
  }

  ImportWriter& writer_;
  Problem problem_;
  std::vector<std::string> parameters_;
  std::string type_;
  ClblastDeviceNames names_;
  bool is_closed_ = false;
};

}  // namespace

bool is_clblast_table(const Member& file) {
  return file.beginning.find("\nconst DatabaseEntry ") != std::string_view::npos &&
         file.beginning.find("kDeviceType") != std::string_view::npos &&
         file.beginning.find("Precision::kAny") == std::string_view::npos;
}

void read_clblast_table(const Member& file, ImportWriter& writer) {
  ClblastTable table(writer);
  int number = 0;
  for (std::string line; std::getline(file.content, line);) {
    ++number;
    try {
      table.take(trimmed(line));
    } catch (const InputError& error) {
      throw InputError(fmt::format("line {}: {}", number, error.what()));
    }
  }
  if (!table.is_closed()) throw InputError("its table is cut off");
}

}  // namespace tuner::db
