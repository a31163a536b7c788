#include "tools/app/export/clblast_source.hpp"

#include <fmt/format.h>

#include <sstream>

#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"

namespace tuner::app {
namespace {

std::optional<std::size_t> line_with(const EditedText& text, const std::string& part) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text.line(i).find(part) != std::string::npos) return i;
  }
  return std::nullopt;
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

}  // namespace

std::string ClblastSource::read(const std::string& path) const {
  if (!std::filesystem::is_regular_file(folder_ / path))
    throw InputError(
        fmt::format("--source must be the folder of CLBlast's source, but there is no {}",
                    (folder_ / path).string()));
  return read_file(folder_ / path);
}

Release ClblastSource::release() const {
  const auto text = read("CMakeLists.txt");
  Release release;
  for (const std::string part : {"MAJOR", "MINOR", "PATCH"}) {
    const auto key = "set(clblast_VERSION_" + part;
    const auto place = text.find(key);
    if (place == std::string::npos)
      throw InputError(fmt::format(
          "--source must be the folder of CLBlast's source, but {} names no release of it",
          (folder_ / "CMakeLists.txt").string()));
    release.push_back(std::atoi(&text[place + key.size()]));
  }
  return release;
}

EditedText& ClblastSource::file(const std::string& path) {
  if (!files_.contains(path)) files_.emplace(path, read(path));
  return files_.at(path);
}

std::string ClblastSource::diff() const {
  std::string patch;
  for (const auto& [path, text] : files_) patch += text.diff(path);
  return patch;
}

bool ClblastSource::has(const std::string& path, const std::string& part) {
  return line_with(file(path), part).has_value();
}

ClblastSource::Place ClblastSource::find(const std::string& path, const std::string& part) {
  if (const auto line = line_with(file(path), part)) return {file(path), *line};
  throw InputError(fmt::format(
      "{} is not as CLBlast 1.5.3 to 1.7.0 have it: the patch must change a line with '{}'", path,
      part));
}

void ClblastSource::replace(const std::string& path, const std::string& part,
                            const std::string& with) {
  const auto [text, index] = find(path, part);
  auto line = text.line(index);
  if (line.ends_with('\r')) line.pop_back();
  text.replace(index, line.replace(line.find(part), part.size(), with));
}

void ClblastSource::copy_batches_that_are_not_packed() {
  const std::string path = "src/routines/levelx/xgemmstridedbatched.cpp";
  for (const char matrix : {'a', 'b', 'c'}) {
    if (has(path, fmt::format("{}_stride == {}_one", matrix, matrix))) continue;
    const auto start = fmt::format("{}_no_temp = ", matrix);
    replace(path, start,
            start + fmt::format("{0}_offset == 0 && {0}_stride == {0}_one * {0}_two && ", matrix));
  }
}

// Every kernel's vector types are made from these four. Their loads and stores then take any
// address that an element can have. But a compiler still takes a kernel's argument to be aligned
// for its type without the typedef, so the arguments become pointers to elements, which the body
// casts.
void ClblastSource::allow_unaligned_vectors_on_cpus() {
  const std::string path = "src/utilities/compile.cpp";
  if (has(path, "unaligned_")) return;
  const auto insert_after = [&](const std::string& part, const std::string& lines) {
    const auto [text, index] = find(path, part);
    text.insert(index + 1, lines_of(lines));
  };
  insert_after("#include <vector>", "#include <regex>");
  insert_after("auto kernel_string = header_string + source_string;", R"code(
  // A CPU's driver uses a CL_MEM_USE_HOST_PTR buffer where it lies, however it is aligned
  if (device.IsCPU()) {
    kernel_string = header_string;
    for (const std::string type : {"real2", "real4", "real8", "real16"}) {
      kernel_string += "\ntypedef " + type + " __attribute__((aligned(sizeof(real)))) ";
      kernel_string += "unaligned_" + type + ";\n#define " + type + " unaligned_" + type + "\n";
    }
    kernel_string += source_string;
    const std::regex vectors("((?:const )?__global (?:const )?)(real[A-Z]+)\\* (restrict )?(\\w+)");
    for (auto at = kernel_string.find("__kernel"); at != std::string::npos;) {
      const auto head = kernel_string.substr(at, kernel_string.find('{', at) + 1 - at);
      auto changed = std::regex_replace(head, vectors, "$1real* $3unaligned_$4");
      for (std::sregex_iterator each(head.begin(), head.end(), vectors), end; each != end; ++each) {
        changed += each->format("\n  $& = ($1$2*) unaligned_$4;");
      }
      kernel_string.replace(at, head.size(), changed);
      at = kernel_string.find("__kernel", at + changed.size());
    }
  })code");
}

// All Adrenos have one name. Releases from 1.6.0 on take the OpenCL C version for the architecture.
void ClblastSource::tell_adrenos_apart() {
  const std::string path = "src/utilities/utilities.cpp";
  if (has(path, "Adreno")) return;
  const auto [text, index] = find(path, "// Note: no else - 'device_architecture'");
  text.insert(index, lines_of(R"code(
    else if (device.Vendor() == "QUALCOMM" && device.IsGPU()) { // an Adreno
      char version[256] = {};
      clGetDeviceInfo(device(), CL_DEVICE_OPENCL_C_VERSION, sizeof(version) - 1, version, nullptr);
      device_architecture = version;
    })code"));
}

// The library takes the spaces off the end of a row's name, but not off the device's.
void ClblastSource::ignore_spaces_after_names() {
  const std::string path = "src/database/database.cpp";
  const std::string stripped =
      "target_device_cut_off.substr(0, target_device_cut_off.find_last_not_of(' ') + 1)";
  if (!has(path, stripped))
    replace(path, "device_name == target_device_cut_off", "device_name == " + stripped);
}

}  // namespace tuner::app
