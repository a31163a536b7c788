#include "tools/cli/patch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "db/formats/clblast_families.hpp"
#include "tools/cli/edited_text.hpp"
#include "tuner/error.hpp"
#include "tuner/files.hpp"
#include "tuner/text.hpp"

namespace tuner::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t name_length = 50;
constexpr std::size_t values_per_row = 16;

std::string read_source(const fs::path& source, const std::string& file) {
  if (!fs::is_regular_file(source / file))
    throw InputError(
        fmt::format("--source must be the folder of CLBlast's source, but there is no {}",
                    (source / file).string()));
  return read_file(source / file);
}

std::string type_constant(const Device& device) {
  if (device.type == "accelerator") return "kDeviceTypeAccelerator";
  return device.type == "CPU" || device.type == "GPU" ? "kDeviceType" + device.type
                                                      : "kDeviceTypeAll";
}

// A table lists vendors, each of them architectures, and each of those devices. A new block gets no
// default row, so the lookup of any other device falls through it and ends where it did before.
class TableSource {
 public:
  TableSource(const fs::path& source, std::string path)
      : path_(std::move(path)), text_(read_source(source, path_)) {
    const auto heading = text_.line(require(find(0, "Precision::k", "")));
    std::istringstream names(heading.substr(heading.find('{') + 1));
    for (std::string name; names.get() == '"' && std::getline(names, name, '"'); names.ignore(2))
      parameters_.push_back(name);
  }

  void set(const Device& device, const Configuration& values) {
    const auto names = db::clblast_names(device);
    auto name = trimmed(names.name);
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

  [[nodiscard]] std::string diff() const { return text_.diff(path_); }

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
  EditedText text_;
  std::vector<std::string> parameters_;
};

}  // namespace

Release release_of_source(const fs::path& source) {
  const auto text = read_source(source, "CMakeLists.txt");
  Release release;
  for (const std::string part : {"MAJOR", "MINOR", "PATCH"}) {
    const auto key = "set(clblast_VERSION_" + part;
    const auto place = text.find(key);
    if (place == std::string::npos)
      throw InputError(fmt::format(
          "--source must be the folder of CLBlast's source, but {} names no release of it",
          (source / "CMakeLists.txt").string()));
    release.push_back(std::atoi(&text[place + key.size()]));
  }
  return release;
}

std::string patch_text(const fs::path& source, const std::vector<Shipment>& shipments) {
  std::map<std::string, TableSource> tables;
  for (const auto& shipment : shipments) {
    auto sets = shipment.kernels;
    sets.insert(sets.end(), shipment.defaults.begin(), shipment.defaults.end());
    for (const auto& set : sets) {
      const auto path = fmt::format("src/database/kernels/{0}/{0}_{1}.hpp", set.kernel,
                                    number(shipment.precision));
      tables.try_emplace(path, source, path).first->second.set(shipment.device, set.parameters);
    }
  }
  std::string patch;
  for (const auto& [path, table] : tables) patch += table.diff();
  return patch;
}

}  // namespace tuner::cli
