#include "kernels/clblast/tables.hpp"

namespace tuner::kernels::clblast {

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
