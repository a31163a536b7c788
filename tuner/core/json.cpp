#include "tuner/core/json.hpp"

#include "tuner/core/error.hpp"

void nlohmann::adl_serializer<tuner::Value>::to_json(json& out, const tuner::Value& value) {
  std::visit([&out](const auto& held) { out = held; }, value);
}

void nlohmann::adl_serializer<tuner::Value>::from_json(const json& in, tuner::Value& value) {
  if (in.is_boolean()) {
    value = in.get<bool>();
  } else if (in.is_number_integer()) {
    value = in.get<std::int64_t>();
  } else if (in.is_number()) {
    value = in.get<double>();
  } else if (in.is_string()) {
    value = in.get<std::string>();
  } else {
    throw tuner::InputError(std::string("a value is a number, a boolean or a string, not ") +
                            in.type_name());
  }
}

namespace tuner {
namespace {

// Goes ahead of the parser, since copying or printing a deep value overflows the stack. The
// parser's own callback takes time in the square of a list's length.
class NestingGuard final : public nlohmann::json_sax<Json> {
 public:
  static constexpr int deepest = 64;
  int depth = 0;

  bool start_object(std::size_t /*size*/) override { return ++depth <= deepest; }
  bool start_array(std::size_t /*size*/) override { return ++depth <= deepest; }
  bool end_object() override { return --depth >= 0; }
  bool end_array() override { return --depth >= 0; }
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool key(string_t& /*name*/) override { return true; }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    return false;
  }
};

}  // namespace

std::string dump(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string plain_reason(const std::exception& error) {
  const std::string what = error.what();
  return what.starts_with("[json.") ? what.substr(what.find(']') + 2) : what;
}

Json parse_json(std::string_view text, const std::string& source) {
  if (text.find('\0') != std::string_view::npos)
    throw InputError(source + " is not text in UTF-8; it may be UTF-16. Save it as UTF-8");
  NestingGuard guard;
  Json::sax_parse(text, &guard, Json::input_format_t::json, true, /*ignore_comments=*/true);
  if (guard.depth > NestingGuard::deepest) {
    throw InputError(source + " is nested too deeply: the limit is " +
                     std::to_string(NestingGuard::deepest) + " levels");
  }
  try {
    return Json::parse(text, nullptr, true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    // The parser quotes up to the byte at which it stopped, which may be within a character.
    const auto reason = Json::parse(dump(plain_reason(error))).get<std::string>();
    throw InputError(source + " is not valid JSON: " + reason);
  }
}

void to_json(Json& out, const Sample& sample) { out = {sample.device_ms, sample.host_ms}; }

void from_json(const Json& in, Sample& sample) {
  sample = {.device_ms = in.at(0), .host_ms = in.at(1)};
}

// Each metric is a member of its own.
void to_json(Json& out, const Measurement& measurement) {
  out = measurement.metrics;
  out["shape"] = measurement.shape;
  out["samples"] = measurement.samples;
}

void from_json(const Json& in, Measurement& measurement) {
  measurement = {in.value("shape", Shape()), in.value("samples", std::vector<Sample>())};
  for (const auto& [name, value] : in.items()) {
    if (value.is_number()) measurement.metrics[name] = value.get<Value>();
  }
}

TUNER_JSON_FIELDS(Device, index, platform_index, index_in_platform, name, vendor, type, board_name,
                  nvidia_sm, c_version, extensions, stated_architecture, host, uuid, platform,
                  platform_vendor, platform_version, driver, compute_units, clock_mhz,
                  global_memory, max_allocation, local_memory, max_work_group_size, max_work_items,
                  float_vector_width, label, peaks)

static void to_json(Json& out, const Assignment& call) {
  out = {{"shape", call.shape},       {"count", call.count},       {"set", call.set},
         {"own_ms", call.default_ms}, {"times_ms", call.times_ms}, {"plain_ms", call.plain_ms}};
  if (call.is_held_out) out["is_held_out"] = true;
}

static void from_json(const Json& in, Assignment& call) {
  call = {in.at("shape"),
          in.at("count"),
          in.at("set"),
          in.at("own_ms"),
          in.at("times_ms"),
          in.at("plain_ms"),
          in.value("is_held_out", false)};
}

void to_json(Json& out, const DispatchTable& dispatch) {
  out = {{"own", dispatch.defaults},
         {"sets", dispatch.sets},
         {"single_serves", dispatch.single_serves},
         {"calls", dispatch.calls},
         {"compile_s", dispatch.compile_s},
         {"switch_ms", dispatch.switch_ms}};
}

void from_json(const Json& in, DispatchTable& dispatch) {
  dispatch = {in.at("own"),   in.at("sets"),      in.at("single_serves"),
              in.at("calls"), in.at("compile_s"), in.at("switch_ms")};
  const auto sets = std::ssize(dispatch.sets);
  const auto fits = [&](const Assignment& call) {
    return call.set >= default_set && call.set < sets && std::ssize(call.times_ms) == sets &&
           std::ssize(call.plain_ms) == sets;
  };
  if (!std::ranges::all_of(dispatch.calls, fits) || (sets == 0 && !dispatch.single_serves.empty()))
    throw InputError("its calls do not match its sets");
}

}  // namespace tuner
