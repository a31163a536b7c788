#include "kernels/clblast/library.hpp"

#include <clblast.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <cstdlib>
#include <filesystem>
#include <span>

#include "tuner/files.hpp"
#include "tuner/opencl/queue.hpp"
#include "tuner/text.hpp"

namespace tuner::kernels::clblast {
namespace {

struct BuildIdSearch {
  std::string path;
  std::string id;
};

int find_build_id(dl_phdr_info* object, std::size_t /*size*/, void* data) {
  auto& search = *static_cast<BuildIdSearch*>(data);
  if (search.path != object->dlpi_name) return 0;
  const auto padded = [](std::size_t size) { return (size + 3) / 4 * 4; };
  for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers
    const auto* at = reinterpret_cast<const unsigned char*>(object->dlpi_addr + segment.p_vaddr);
    for (const auto* end = at + segment.p_memsz; at + sizeof(ElfW(Nhdr)) <= end;) {
      const auto* note = reinterpret_cast<const ElfW(Nhdr)*>(at);
      const auto* content = at + sizeof *note + padded(note->n_namesz);
      if (note->n_type == NT_GNU_BUILD_ID) {
        search.id = fmt::format("{:02x}", fmt::join(content, content + note->n_descsz, ""));
      }
      at = content + padded(note->n_descsz);
    }
  }
  return 1;
}

void require(::clblast::StatusCode status, const std::string& action) {
  if (status != ::clblast::StatusCode::kSuccess) {
    throw std::runtime_error(action + " failed: " + status_text(static_cast<int>(status)));
  }
}

}  // namespace

Software identify_library() {
  Dl_info where{};
  if (dladdr(dlsym(RTLD_DEFAULT, "CLBlastClearCache"), &where) == 0) {
    throw std::runtime_error("no shared CLBlast library is loaded");
  }
  BuildIdSearch search{.path = where.dli_fname};
  dl_iterate_phdr(find_build_id, &search);
  const char* options = std::getenv("CLBLAST_BUILD_OPTIONS");
  return {.id = search.id.empty() ? fingerprint(read_file(search.path)) : search.id,
          .path = std::filesystem::canonical(search.path),
          .build_options = options != nullptr ? options : ""};
}

ParameterTables::~ParameterTables() {
  try {
    for (const auto& [table, configuration] : originals_) apply(table, configuration);
    clear_programs();
  } catch (const std::exception&) {
    std::abort();  // the next workload of this process would not find the library as it was
  }
}

const Configuration& ParameterTables::original(const std::string& table) {
  if (const auto known = originals_.find(table); known != originals_.end()) return known->second;
  std::unordered_map<std::string, std::size_t> parameters;
  require(::clblast::RetrieveParameters(device_, table, ::clblast::Precision{number(precision_)},
                                        parameters),
          "reading the parameters of " + table);
  Configuration configuration;
  for (const auto& [key, value] : parameters) configuration[key] = static_cast<std::int64_t>(value);
  return originals_[table] = applied_[table] = configuration;
}

// The library copies its whole database for each override, so none is repeated.
void ParameterTables::apply(const std::string& table, const Configuration& configuration) {
  original(table);
  if (applied_[table] == configuration) return;
  std::unordered_map<std::string, std::size_t> parameters;
  for (const auto& [key, value] : configuration) {
    parameters[key] = static_cast<std::size_t>(integer(configuration, key));
  }
  require(::clblast::OverrideParameters(device_, table, ::clblast::Precision{number(precision_)},
                                        parameters),
          "setting the parameters of " + table);
  applied_[table] = configuration;
}

void clear_programs() { require(::clblast::ClearCache(), "clearing the library's cache"); }

std::string status_text(int status) {
  using enum ::clblast::StatusCode;
  switch (::clblast::StatusCode{status}) {
    case kInvalidLocalMemUsage:
      return "too much local memory (-2046)";
    case kInvalidLocalThreadsTotal:
      return "the work-group is too large (-54)";
    case kInvalidLocalThreadsDim:
      return "the work-group's shape is not allowed (-55)";
    default:
      return opencl::status_text(status);
  }
}

}  // namespace tuner::kernels::clblast
