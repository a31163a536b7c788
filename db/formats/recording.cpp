#include "db/formats/recording.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <array>
#include <cstring>

#include "tuner/error.hpp"
#include "tuner/json.hpp"
#include "tuner/text.hpp"

namespace tuner::db {
namespace {

constexpr std::size_t largest_text = std::size_t{2} << 30U;

// zlib passes a plain file through.
std::string read_unzipped(const std::string& path) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) throw InputError(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  std::string text;
  std::array<char, 1U << 16U> chunk{};
  for (int count = 0; (count = gzread(file.get(), chunk.data(), chunk.size())) > 0;) {
    text.append(chunk.data(), static_cast<std::size_t>(count));
    if (text.size() > largest_text) throw InputError(path + " holds more than the limit of 2 GiB");
  }
  int status = Z_OK;
  const char* cause = gzerror(file.get(), &status);
  if (status != Z_OK) throw InputError(fmt::format("cannot read {}", cause));
  return text;
}

// A list, such as a tile's two sides, counts as one value.
Value read_value(const Json& value) {
  return value.is_primitive() && !value.is_null() ? value.get<Value>() : Value(dump(value));
}

// A failure is a string in `time` in older files, and a key of its own in newer ones.
std::optional<double> read_time(const std::string& key, const Json& entry) {
  if (entry.contains("__error__")) return std::nullopt;
  const auto time = entry.find("time");
  if (time == entry.end()) throw InputError(fmt::format("the entry '{}' has no time", key));
  return time->is_number() && *time > 0 ? std::optional(time->get<double>()) : std::nullopt;
}

Recording read_cache(const Json& root) {
  const auto is_name = [](const Json& name) { return name.is_string(); };
  if (!root.contains("cache") || !root.contains("tune_params_keys") || !root["cache"].is_object() ||
      !std::ranges::all_of(root["tune_params_keys"], is_name)) {
    throw InputError(
        "not a Kernel Tuner cache file, which has 'tune_params_keys' and 'cache', nor T4 results");
  }
  Recording recording;
  for (const auto& [key, entry] : root["cache"].items()) {
    auto& configuration = recording.configurations.emplace_back();
    for (const std::string name : root["tune_params_keys"]) {
      if (!entry.contains(name))
        throw InputError(fmt::format("the entry '{}' lacks {}", key, name));
      configuration[name] = read_value(entry[name]);
    }
    recording.times_ms.push_back(read_time(key, entry));
  }
  return recording;
}

// Kernel Tuner's name for the time, or KTT's.
std::optional<double> read_t4_time(const Json& result) {
  if (result.at("invalidity") != "correct") return std::nullopt;
  for (const auto& measurement : result.at("measurements")) {
    if (measurement.at("name") != "time" && measurement.at("name") != "TotalDuration") continue;
    const auto& time = measurement.at("value");
    return time.is_number() && time > 0 ? std::optional(time.get<double>()) : std::nullopt;
  }
  throw InputError("the result for " + dump(result.at("configuration")) + " has no time");
}

Recording read_t4(const Json& root) {
  Recording recording;
  try {
    for (const auto& result : root.at("results")) {
      auto& configuration = recording.configurations.emplace_back();
      for (const auto& [name, value] : result.at("configuration").items())
        configuration[name] = read_value(value);
      recording.times_ms.push_back(read_t4_time(result));
    }
  } catch (const Json::exception&) {
    throw InputError(fmt::format(
        "result {} is not as in T4, with 'configuration', 'invalidity' and 'measurements'",
        recording.times_ms.size() + 1));
  }
  return recording;
}

}  // namespace

Recording read_recording(const std::filesystem::path& path) {
  auto text = trimmed(read_unzipped(path));
  if (text.ends_with(',')) text.replace(text.size() - 1, 1, "}}");
  const auto root = parse_json(text, path);
  try {
    return root.contains("results") ? read_t4(root) : read_cache(root);
  } catch (const InputError& error) {
    throw InputError(path.string() + ": " + error.what());
  }
}

}  // namespace tuner::db
