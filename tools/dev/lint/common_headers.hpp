// Parsed once for all of clang-tidy's runs.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <filesystem>
#include <fstream>
#include <functional>
#include <list>
#include <map>
#include <nlohmann/json.hpp>
#include <random>
#include <set>
#include <sstream>
#include <thread>
#include <unordered_set>
#include <variant>

// So that these are instantiated here too.
inline std::string round_trip(const std::string& text) {
  return nlohmann::json::parse(text).dump();
}
