#include "kernels/clblast/tables.hpp"

namespace tuner::kernels::clblast {

Path path_of(const Configuration& set) {
  const auto threshold = value_or<std::int64_t>(set, threshold_name, 1);
  if (threshold == 0) return Path::indirect;
  return threshold == always_direct ? Path::direct : Path::by_threshold;
}

Configuration on_path(Configuration set, Path path) {
  if (path != Path::by_threshold) set[threshold_name] = path == Path::direct ? always_direct : 0;
  return set;
}

std::map<std::string, Configuration> by_table(const Configuration& set, const std::string& usual) {
  std::map<std::string, Configuration> tables;
  for (const auto& [name, value] : set) {
    const auto dot = name.find('.');
    tables[dot == std::string::npos ? usual : name.substr(0, dot)][name.substr(dot + 1)] = value;
  }
  return tables;
}

Configuration with_table(Configuration set, const std::string& table, const Configuration& values) {
  for (const auto& [name, value] : values) set[table + "." + name] = value;
  return set;
}

GemmTiling tiling_of(const Configuration& set) {
  const auto size = [&](const char* name) { return static_cast<double>(integer(set, name)); };
  return {{size("Xgemm.MWG"), size("Xgemm.NWG"), size("Xgemm.KWG") * size("Xgemm.KREG")},
          size(threshold_name)};
}

}  // namespace tuner::kernels::clblast
