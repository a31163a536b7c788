// The page of plots, as one file that loads nothing else. Its sources are in page/.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace tuner::service {

// A report has the server's answers, by their routes. With null, the page asks its server.
std::string page(const nlohmann::json& answers);

// A file of page/, Chart.js or the API's description, as it was at build time.
std::string_view asset(std::string_view name);

}  // namespace tuner::service
