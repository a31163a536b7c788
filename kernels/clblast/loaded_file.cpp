#include "kernels/clblast/loaded_file.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>

#include "tuner/core/files.hpp"
#include "tuner/core/text.hpp"

namespace tuner::kernels::clblast {
namespace {

std::string build_id(const LoadedFile& file) {
  const auto padded = [](std::size_t size) { return (size + 3) / 4 * 4; };
  for (const auto& segment : file.segments) {
    if (segment.p_type != PT_NOTE) continue;
    const auto* at = file.at<const unsigned char>(segment.p_vaddr);
    for (const auto* end = at + segment.p_memsz; at + sizeof(ElfW(Nhdr)) <= end;) {
      const auto* note = reinterpret_cast<const ElfW(Nhdr)*>(at);
      const auto* content = at + sizeof *note + padded(note->n_namesz);
      if (note->n_type == NT_GNU_BUILD_ID) {
        return fmt::format("{:02x}", fmt::join(content, content + note->n_descsz, ""));
      }
      at = content + padded(note->n_descsz);
    }
  }
  return {};
}

}  // namespace

LoadedFile file_holding(const void* address) {
  Dl_info where{};
  if (dladdr(address, &where) == 0) throw std::runtime_error("no shared CLBlast library is loaded");
  LoadedFile file{.path = where.dli_fname};
  const auto complete = [](dl_phdr_info* object, std::size_t /*size*/, void* data) {
    auto& wanted = *static_cast<LoadedFile*>(data);
    if (wanted.path != object->dlpi_name) return 0;
    wanted.base = object->dlpi_addr;
    wanted.segments = {object->dlpi_phdr, object->dlpi_phnum};
    return 1;
  };
  dl_iterate_phdr(complete, &file);
  return file;
}

Software identify(const LoadedFile& library) {
  const auto id = build_id(library);
  const char* options = std::getenv("CLBLAST_BUILD_OPTIONS");
  return {.id = id.empty() ? fingerprint(read_whole_file(library.path)) : id,
          .path = std::filesystem::weakly_canonical(library.path),
          .build_options = options != nullptr ? options : ""};
}

}  // namespace tuner::kernels::clblast
