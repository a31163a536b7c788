#pragma once

#include <map>
#include <string_view>

namespace tuner {

// The texts of this folder's files, as they were at build time, by names like "xgemm/wide.json".
const std::map<std::string_view, std::string_view>& embedded_configs();

inline std::string_view embedded_config(std::string_view name) {
  return embedded_configs().at(name);
}

}  // namespace tuner
