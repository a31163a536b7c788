#include "tools/app/programs/capture.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/spec/t1/in_memory.hpp"
#include "tools/app/programs/captured_arguments.hpp"
#include "tools/app/programs/local_sizes.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/json.hpp"

namespace tuner::app {
namespace {

namespace fs = std::filesystem;

constexpr const char* offset_source = "offset.cl";

std::string text_at(const Json& object, const char* key) {
  return object.at(key).get<std::string>();
}

Json from_file(const std::string& path) {
  return {{"FillType", "BinaryRaw"}, {"DataSource", path}};
}

// An argument that is another one again has no entry.
bool is_alias(const Json& captured) {
  return captured.contains("memory") && captured.at("memory") != captured.at("name");
}

}  // namespace

Capture::Capture(const fs::path& staging, Activity launch)
    : folder_(staging / preload::capture_name(launch.key, launch.device)),
      launch_(std::move(launch)) {
  if (const auto mark = folder_ / preload::capture_mark;
      !fs::exists(mark) || read_whole_file(mark) != "1")
    throw JobError(launch_.why_not_captured.empty()
                       ? "the program ended before its output was copied"
                       : launch_.why_not_captured);
  description_ =
      std::make_shared<Json>(Json::parse(read_whole_file(folder_ / preload::capture_description)));
  for (const auto& captured : description_->at("arguments")) {
    (void)argument_entry(captured);
    if (captured.contains("value") && value_as_number(captured).is_null())
      write_file(folder_ / (text_at(captured, "name") + ".bin"), value_bytes(captured));
  }
  if (!offset_macros().empty()) write_file(folder_ / offset_source, offset_macros());
}

bool Capture::has_atomics() const { return description_->at("has_atomics"); }

// T1 has no global offset.
std::string Capture::offset_macros() const {
  const auto& offset = launch_.shape.offset;
  if (offset == preload::Extents{}) return {};
  return fmt::format(
      "size_t captured_offset(uint d) {{ return d == 0 ? {}UL : d == 1 ? {}UL : d == 2 ? {}UL : 0; "
      "}}\n"
      "size_t captured_id(uint d) {{ return get_global_id(d) + captured_offset(d); }}\n"
      "#define get_global_offset captured_offset\n"
      "#define get_global_id captured_id\n",
      offset[0], offset[1], offset[2]);
}

// LOCAL_X=0, with the others 1, lets the driver choose. The program's size is the only value if the
// kernel may depend on it.
Json Capture::configuration_space() const {
  const auto& [dimensions, global, offset, local] = launch_.shape;
  const bool is_fixed = local[0] != 0 && !text_at(*description_, "group_dependence").empty();
  const auto most_items = description_->at("most_items").get<std::size_t>();
  auto parameters = Json::array();
  std::vector<std::string> names;
  for (std::size_t axis = 0; axis < dimensions; ++axis) {
    const auto usual = axis == 0 ? local[0] : std::max<std::size_t>(1, local.at(axis));
    const auto most =
        std::min(most_items, description_->at("most_along").at(axis).get<std::size_t>());
    std::set values{usual};
    for (std::size_t size = 1; size <= most && !is_fixed; ++size) {
      if (global.at(axis) % size == 0) values.insert(size);
    }
    parameters.push_back({{"Name", names.emplace_back(local_size_parameters.at(axis))},
                          {"Type", "int"},
                          {"Values", values},
                          {"Default", usual},
                          {"Define", false}});
  }
  auto conditions =
      Json::array({{{"Expression", fmt::format("{} <= {}", join(names, " * "), most_items)}}});
  if (local[0] == 0 && dimensions > 1)
    conditions.push_back(
        {{"Expression", fmt::format("{} > 0 or {} == 1", names[0],
                                    join({names.begin() + 1, names.end()}, " * "))}});
  return {{"TuningParameters", parameters}, {"Conditions", conditions}};
}

Json Capture::t1(const std::string& data_folder, Agreement agreement) const {
  Json kernel{{"Language", "OpenCL"},
              {"KernelName", launch_.name},
              {"Private", true},
              {"CompilerOptions", Json::array({description_->at("options")})}};
  if (!offset_macros().empty()) kernel["KernelFile"].push_back(data_folder + offset_source);
  kernel["KernelFile"].push_back(data_folder + preload::capture_source);
  for (std::size_t axis = 0; axis < launch_.shape.dimensions; ++axis) {
    const auto& name = kernels::spec::axis_names.at(axis);
    kernel["GlobalSize"][name] = launch_.shape.global.at(axis);
    kernel["LocalSize"][name] = local_size_parameters.at(axis);
  }
  const auto& all = description_->at("arguments");
  std::vector<std::string> passed;
  for (const auto& captured : all) {
    const auto name = passed.emplace_back(captured.value("memory", text_at(captured, "name")));
    if (is_alias(captured)) continue;
    auto entry = argument_entry(captured);
    if (const auto number = captured.contains("value") ? value_as_number(captured) : Json();
        !number.is_null()) {
      entry["FillValue"] = number;
    } else if (fs::exists(folder_ / (name + ".bin"))) {
      entry.update(from_file(data_folder + name + ".bin"));
    }
    const bool is_written = fs::exists(folder_ / (name + ".expected.bin"));
    if (captured.contains("memory")) entry["AccessType"] = is_written ? "ReadWrite" : "ReadOnly";
    if (is_written) {
      auto& reference = kernel["ReferenceArguments"].emplace_back(
          from_file(data_folder + name + ".expected.bin"));
      reference["TargetName"] = name;
      if (agreement == Agreement::same_bits)
        reference.update(
            {{"ValidationMethod", "SideBySideComparison"}, {"ValidationThreshold", 0}});
    }
    kernel["Arguments"].push_back(std::move(entry));
  }
  if (std::ranges::any_of(all, is_alias)) kernel["Launches"].push_back({{"Arguments", passed}});
  return {{"ConfigurationSpace", configuration_space()}, {"KernelSpecification", kernel}};
}

fs::path Capture::keep_in(const fs::path& folder) const {
  constexpr auto users_alone = fs::perms::owner_read | fs::perms::owner_write;
  constexpr std::size_t longest_name = 100;
  const auto& shape = launch_.shape;
  const auto stem = fmt::format("{}_{}_{:.6}", launch_.name.substr(0, longest_name),
                                fmt::join(std::span(shape.global).first(shape.dimensions), "x"),
                                folder_.filename().string());
  auto file = folder / (stem + ".json");
  if (fs::exists(file) || fs::exists(folder / stem))
    throw JobError(
        fmt::format("{} is there already, and may have been edited", (folder / stem).string()));
  write_file(folder_ / preload::capture_description,
             dump(t1(stem + "/", Agreement::usual_checks), 2) + "\n");
  fs::remove(folder_ / preload::capture_mark);
  for (const auto& each : fs::directory_iterator(folder_)) fs::permissions(each, users_alone);
  fs::permissions(folder_, fs::perms::owner_all);
  fs::rename(folder_ / preload::capture_description, file);
  fs::rename(folder_, folder / stem);
  return file;
}

Problem Capture::problem(Agreement agreement) const {
  const auto document = t1(folder_.string() + "/", agreement);
  const auto& kernel = document.at("KernelSpecification");
  const auto label = label_of_launch(launch_.key);
  std::vector<kernels::spec::SourceText> texts;
  for (const auto& path : kernel.at("KernelFile").get<std::vector<std::string>>())
    texts.push_back({path, read_whole_file(path)});
  return kernels::spec::open_in_memory(
      {.label = label, .at_sizes = {{dump(document), "0", {texts}}}, .identity = label});
}

}  // namespace tuner::app
