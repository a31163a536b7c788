#include "tools/app/export/patch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "db/formats/clblast_families.hpp"
#include "kernels/clblast/defaults.hpp"
#include "tools/app/export/c_text.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app {
namespace {

constexpr std::size_t name_length = 50;
constexpr std::size_t values_per_row = 16;

std::string type_constant(const Device& device) {
  if (device.type == "accelerator") return "kDeviceTypeAccelerator";
  return device.type == "CPU" || device.type == "GPU" ? "kDeviceType" + device.type
                                                      : "kDeviceTypeAll";
}

// A table lists vendors, each of them architectures, and each of those devices. A new block gets no
// default row, so the lookup of any other device falls through it and ends where it did before.
class TableSource {
 public:
  TableSource(ClblastSource& source, std::string path)
      : path_(std::move(path)), text_(source.file(path_)) {
    const auto heading = text_.line(require(find(0, "Precision::k", "")));
    std::istringstream names(heading.substr(heading.find('{') + 1));
    for (std::string name; names.get() == '"' && std::getline(names, name, '"'); names.ignore(2))
      parameters_.push_back(name);
  }

  void set(const Device& device, const Configuration& values) {
    const auto names = db::clblast_names(device);
    auto name = names.name;
    name.resize(name_length, ' ');
    const auto key = fmt::format("Name{{{}}}", c_literal(name));
    const auto row =
        fmt::format("          {{ {}, Params{{ {} }} }},", key, fmt::join(numbers(values), ", "));
    const auto vendor_key =
        fmt::format("{}, {}, {{", type_constant(device), c_literal(names.vendor));
    const auto architecture_key = fmt::format(
        "{{ {}, {{", c_literal(names.architecture.empty() ? "default" : names.architecture));
    const std::vector<std::string> architecture{"        " + architecture_key, row, "        } },"};

    const auto vendor = find(0, vendor_key, "");
    if (!vendor) {
      text_.insert(require(find(0, "{ // Default", "")),
                   {"    {", "      " + vendor_key, architecture[0], row, architecture[2],
                    "      }", "    },"});
    } else if (const auto block = find(*vendor, architecture_key, "}"); !block) {
      text_.insert(*vendor + 1, architecture);
    } else if (const auto old = find(*block, key, "} },")) {
      text_.replace(*old, row);
    } else {
      text_.insert(*block + 1, {row});
    }
  }

 private:
  // The first line that has `part`, before any that is `end` and nothing else.
  [[nodiscard]] std::optional<std::size_t> find(std::size_t from, const std::string& part,
                                                const std::string& end) const {
    for (auto i = from; i < text_.size() && (end.empty() || trimmed(text_.line(i)) != end); ++i) {
      if (text_.line(i).find(part) != std::string::npos) return i;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::size_t require(std::optional<std::size_t> line) const {
    if (!line) throw InputError(path_ + " is not a table as CLBlast 1.5.3 to 1.7.0 have them");
    return *line;
  }

  [[nodiscard]] std::vector<std::int64_t> numbers(const Configuration& values) const {
    if (parameters_.size() != values.size())
      throw InputError(fmt::format("{} has the parameters {}, and the stored set has others", path_,
                                   join(parameters_)));
    std::vector<std::int64_t> all;
    for (const auto& name : parameters_) all.push_back(integer(values, name));
    all.resize(values_per_row);
    return all;
  }

  std::string path_;
  EditedText& text_;
  std::vector<std::string> parameters_;
};

// The patch mends GemmStridedBatched, but not the defects of a set.
std::map<std::string, Configuration> rows_of(const ExportBundle& bundle) {
  std::map<std::string, Configuration> rows;  // by kernel
  for (const auto& set : bundle.defaults) rows[set.kernel] = set.parameters;
  for (const auto& set : bundle.kernels) {
    rows[set.kernel] = set.defects.empty() ? set.parameters : set.restricted;
    if (set.defects.empty()) continue;
    log::info("Note: the patch has other parameters than the winner of {}, since {}.", set.kernel,
              set.defects.front().text);
  }
  // A threshold holds for the set that it was found with, whatever the patched release has.
  if (rows.contains("gemm_routine") && !rows.contains("xgemm"))
    rows["xgemm"] = kernels::clblast::default_parameters(bundle.device, bundle.precision, "Xgemm");
  return rows;
}

void mend_for(ClblastSource& source, const Device& device, bool changes_xgemm) {
  const auto names = db::clblast_names(device);
  if (changes_xgemm) source.copy_batches_that_are_not_packed();
  if (device.is_cpu()) source.allow_unaligned_vectors_on_cpus();
  if (names.vendor == "QUALCOMM" && !names.architecture.empty() && source.release() < Release{1, 6})
    source.tell_adrenos_apart();
  if (names.name.substr(0, name_length).ends_with(' ')) source.ignore_spaces_after_names();
}

}  // namespace

std::string patch_text(ClblastSource& source, const std::vector<ExportBundle>& bundles) {
  for (const auto& bundle : bundles) {
    const auto rows = rows_of(bundle);
    for (const auto& [kernel, parameters] : rows) {
      TableSource(source, fmt::format("src/database/kernels/{0}/{0}_{1}.hpp", kernel,
                                      number(bundle.precision)))
          .set(bundle.device, parameters);
    }
    if (!rows.empty()) mend_for(source, bundle.device, rows.contains("xgemm"));
  }
  return source.diff();
}

}  // namespace tuner::app
