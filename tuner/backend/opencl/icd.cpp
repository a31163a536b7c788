#include "tuner/backend/opencl/icd.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <sstream>

#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/text.hpp"

namespace tuner::opencl {
namespace {

std::string load_fault(const std::string& library) {
  if (trimmed(library).empty()) return "it names no library";
  void* const handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) {
    if (library == trimmed(library)) return dlerror();
    return fmt::format("there are spaces, a carriage return or empty lines around the name {}",
                       trimmed(library));
  }
  // The entry points of cl_khr_icd.
  using FindFunction = void* (*)(const char*);
  using GetPlatforms = std::int32_t (*)(std::uint32_t, void*, std::uint32_t*);
  const auto find = reinterpret_cast<FindFunction>(dlsym(handle, "clGetExtensionFunctionAddress"));
  void* entry = find != nullptr ? find("clIcdGetPlatformIDsKHR") : nullptr;
  if (entry == nullptr) entry = dlsym(handle, "clIcdGetPlatformIDsKHR");
  if (entry == nullptr) return library + " is no OpenCL driver: it lacks clIcdGetPlatformIDsKHR";
  std::uint32_t platforms = 0;
  const auto status = reinterpret_cast<GetPlatforms>(entry)(0, nullptr, &platforms);
  if (status == 0 && platforms > 0) return "";
  return fmt::format(
      "{} offers no platform (status {}), as when its hardware or its kernel module is absent",
      library, status);
}

IcdEntry read_icd_file(const std::filesystem::path& file) {
  IcdEntry driver{.origin = file};
  try {
    driver.library = read_file(file);
    if (driver.library.ends_with('\n')) driver.library.pop_back();
    driver.fault = load_fault(driver.library);
  } catch (const InputError& error) {
    driver.fault = error.what();
  }
  return driver;
}

std::filesystem::path vendors_folder(const std::filesystem::path& root) {
  const auto named = environment_value("OPENCL_VENDOR_PATH");
  return named.empty() ? root / "etc/OpenCL/vendors" : std::filesystem::path(named);
}

}  // namespace

std::string environment_value(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::filesystem::path driver_list(const std::filesystem::path& root) {
  const std::filesystem::path named = environment_value("OCL_ICD_VENDORS");
  if (named.empty()) return vendors_folder(root);
  std::error_code absent;
  const bool is_in_folder = named.extension() == ".icd" && !named.has_parent_path() &&
                            std::filesystem::exists(vendors_folder(root) / named, absent);
  return is_in_folder ? vendors_folder(root) / named : named;
}

std::vector<IcdEntry> listed_drivers(const std::filesystem::path& root) {
  std::vector<IcdEntry> drivers;
  const auto list = driver_list(root);
  std::error_code absent;
  if (std::filesystem::is_directory(list, absent)) {
    for (const auto& entry : std::filesystem::directory_iterator(list, absent)) {
      if (entry.path().extension() == ".icd") drivers.push_back(read_icd_file(entry.path()));
    }
    std::ranges::sort(drivers, {}, &IcdEntry::origin);
  } else if (list.extension() == ".icd") {
    drivers.push_back(read_icd_file(list));
  } else if (list != vendors_folder(root)) {
    drivers.push_back({"OCL_ICD_VENDORS", list, load_fault(list)});
  }
  std::istringstream others(environment_value("OCL_ICD_FILENAMES"));  // of Khronos's loader
  for (std::string library; std::getline(others, library, ':');)
    drivers.push_back({"OCL_ICD_FILENAMES", library, load_fault(library)});
  return drivers;
}

}  // namespace tuner::opencl
