#include "tools/preload/clblast/library.hpp"

#include <CL/cl_ext.h>
#include <clblast.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <map>

#include "kernels/clblast/alignment.hpp"

namespace tuner::preload {
namespace {

using kernels::clblast::LoadedFile;
using LibraryParameters = std::unordered_map<std::string, std::size_t>;

std::vector<std::string> loaded_paths() {
  std::vector<std::string> paths;
  const auto add = [](dl_phdr_info* object, std::size_t /*size*/, void* data) {
    if (*object->dlpi_name != 0)
      static_cast<std::vector<std::string>*>(data)->emplace_back(object->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(add, &paths);
  return paths;
}

std::string text(auto* info, auto object, cl_uint query) {
  std::size_t size = 0;
  info(object, query, 0, nullptr, &size);
  std::string value(size, 0);
  info(object, query, size, value.data(), nullptr);
  return value.substr(0, value.find('\0'));
}

// The places in which the loader has put the OpenCL functions' addresses, by their names.
std::map<std::string_view, std::vector<void**>> import_slots(const LoadedFile& file) {
  std::map<ElfW(Sxword), ElfW(Addr)> tags;
  for (const auto& segment : file.segments) {
    if (segment.p_type != PT_DYNAMIC) continue;
    for (const auto* tag = file.at<ElfW(Dyn)>(segment.p_vaddr); tag->d_tag != DT_NULL; ++tag) {
      tags[tag->d_tag] = tag->d_un.d_ptr;
    }
  }
  // The loader adds the base to these on most machines.
  const auto offset = [&](int tag) { return tags[tag] - (tags[tag] >= file.base ? file.base : 0); };
  std::map<std::string_view, std::vector<void**>> slots;
  if (!tags.contains(DT_RELA)) return slots;
  const auto* symbols = file.at<ElfW(Sym)>(offset(DT_SYMTAB));
  const auto* names = file.at<char>(offset(DT_STRTAB));
  for (const auto& [table, bytes] : {std::pair(DT_JMPREL, DT_PLTRELSZ), {DT_RELA, DT_RELASZ}}) {
    for (const auto& entry :
         std::span(file.at<ElfW(Rela)>(offset(table)), tags[bytes] / sizeof(ElfW(Rela)))) {
      const std::string_view name = names + symbols[ELF64_R_SYM(entry.r_info)].st_name;
      if (name.starts_with("cl")) slots[name].push_back(file.at<void*>(entry.r_offset));
    }
  }
  return slots;
}

bool overwrite(const LoadedFile& file, void** slot, void* value) {
  const auto page_bytes = static_cast<ElfW(Addr)>(sysconf(_SC_PAGESIZE));
  const auto page_of = [&](ElfW(Addr) offset) { return offset / page_bytes * page_bytes; };
  const auto page = page_of(reinterpret_cast<ElfW(Addr)>(slot) - file.base);
  const bool is_sealed = std::ranges::any_of(file.segments, [&](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_GNU_RELRO && page >= page_of(segment.p_vaddr) &&
           page < page_of(segment.p_vaddr + segment.p_memsz);
  });
  if (is_sealed && mprotect(file.at<void>(page), page_bytes, PROT_READ | PROT_WRITE) != 0)
    return false;
  *slot = value;
  if (is_sealed) mprotect(file.at<void>(page), page_bytes, PROT_READ);
  return true;
}

template <auto wrapper>
void call_hidden(const std::string& table, auto&&... arguments) {
  static const auto function =
      reinterpret_cast<decltype(wrapper)>(hidden_by(reinterpret_cast<const void*>(wrapper)));
  if (function == nullptr || function(arguments...) != clblast::StatusCode::kSuccess) {
    throw std::runtime_error("CLBlast refuses access to the parameters of " + table);
  }
}

}  // namespace

// The handle of its library is never closed, which keeps that loaded.
void* hidden_by(const void* wrapper) {
  Dl_info ours{};
  if (dladdr(wrapper, &ours) == 0 || ours.dli_sname == nullptr) return nullptr;
  if (void* next = dlsym(RTLD_NEXT, ours.dli_sname)) {
    Dl_info theirs{};
    if (dladdr(next, &theirs) != 0) dlopen(theirs.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    return next;
  }
  for (const auto& path : loaded_paths()) {
    void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr) continue;
    void* found = dlsym(handle, ours.dli_sname);
    if (found != nullptr && found != wrapper) return found;
    dlclose(handle);
  }
  return nullptr;
}

// In the order in which the loader would look on the library's behalf.
void* Library::address_of(const char* name) const {
  void* found = dlsym(RTLD_DEFAULT, name);
  if (found == nullptr) found = dlsym(handle_, name);
  if (found == nullptr) throw std::runtime_error(file_.path + " does not use OpenCL");
  return found;
}

#define TUNER_FIND(name) reinterpret_cast<decltype(&(name))>(address_of(#name))

Library::Library(const void* function)
    : file_(kernels::clblast::file_holding(function)),
      software_(kernels::clblast::identify(file_)),
      handle_(dlopen(file_.path.c_str(), RTLD_LAZY | RTLD_NOLOAD)) {
  memory = {TUNER_FIND(clCreateBuffer), TUNER_FIND(clRetainMemObject),
            TUNER_FIND(clReleaseMemObject), TUNER_FIND(clGetCommandQueueInfo)};
  launching = {TUNER_FIND(clCreateProgramWithSource),
               TUNER_FIND(clCreateProgramWithBinary),
               TUNER_FIND(clBuildProgram),
               TUNER_FIND(clReleaseProgram),
               TUNER_FIND(clSetKernelArg),
               TUNER_FIND(clEnqueueNDRangeKernel),
               TUNER_FIND(clGetMemObjectInfo)};
  device_info = TUNER_FIND(clGetDeviceInfo);
  create_kernel = TUNER_FIND(clCreateKernel);
  release_kernel = TUNER_FIND(clReleaseKernel);
}

cl_device_id Library::device_of(cl_command_queue queue) const {
  cl_device_id device = nullptr;
  memory.queue_info(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, nullptr);
  return device;
}

cl_context Library::context_of(cl_command_queue queue) const {
  cl_context context = nullptr;
  memory.queue_info(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, nullptr);
  return context;
}

cl_context Library::context_if_in_order(cl_command_queue queue) const {
  cl_command_queue_properties properties = 0;
  memory.queue_info(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, nullptr);
  return (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0 ? context_of(queue) : nullptr;
}

// Memory that the driver has allocated has no host pointer, and is aligned for any vector.
tuner_place Library::place_of(cl_mem buffer) const {
  cl_mem parent = nullptr;
  std::uintptr_t start = 0;
  std::size_t offset = 0;
  if (buffer != nullptr) {
    const auto info = launching.buffer_info;
    info(buffer, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &parent, nullptr);
    if (parent != nullptr) info(buffer, CL_MEM_OFFSET, sizeof offset, &offset, nullptr);
    info(parent != nullptr ? parent : buffer, CL_MEM_HOST_PTR, sizeof start, &start, nullptr);
  }
  const auto owner = reinterpret_cast<std::uintptr_t>(parent != nullptr ? parent : buffer);
  return {start != 0 ? 0 : owner, start + offset};
}

Identity Library::identify(cl_device_id device) const {
  cl_platform_id platform = nullptr;
  device_info(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, nullptr);
  auto* platform_info = TUNER_FIND(clGetPlatformInfo);
  Identity identity{.name = text(device_info, device, CL_DEVICE_NAME),
                    .platform = text(platform_info, platform, CL_PLATFORM_NAME),
                    .platform_version = text(platform_info, platform, CL_PLATFORM_VERSION),
                    .driver = text(device_info, device, CL_DRIVER_VERSION),
                    .library = software_.id,
                    .build_options = software_.build_options};

  std::array<unsigned char, CL_UUID_SIZE_KHR> uuid{};
  if (text(device_info, device, CL_DEVICE_EXTENSIONS).find("cl_khr_device_uuid") !=
      std::string::npos) {
    device_info(device, CL_DEVICE_UUID_KHR, uuid.size(), uuid.data(), nullptr);
  }
  constexpr cl_uint most_devices = 256;
  std::array<cl_device_id, most_devices> all{};
  TUNER_FIND(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, most_devices, all.data(), nullptr);
  identity.place = uuid == decltype(uuid){}
                       ? std::to_string(std::ranges::find(all, device) - all.begin())
                       : fmt::format("{:02x}", fmt::join(uuid, ""));
  return identity;
}

void Library::divert(const char* name, void* replacement) const {
  const auto slots = import_slots(file_)[name];
  if (slots.empty() || !std::ranges::all_of(slots, [&](void** slot) {
        return overwrite(file_, slot, replacement);
      })) {
    throw std::runtime_error(fmt::format("cannot reach the calls of {} in {}", name, file_.path));
  }
}

void Library::override_table(cl_device_id device, int precision, const std::string& table,
                             const Parameters& parameters) const {
  call_hidden<&clblast::OverrideParameters>(
      table, device, table, clblast::Precision{precision},
      LibraryParameters(parameters.begin(), parameters.end()));
}

Parameters Library::retrieve_table(cl_device_id device, int precision,
                                   const std::string& table) const {
  // The library allocates this map's entries with the program's operator new, which need not match
  // our operator delete. So each is kept, and filled again.
  static auto* const filled = new std::map<std::string, LibraryParameters>;
  auto& found = (*filled)[table];
  call_hidden<&clblast::RetrieveParameters>(table, device, table, clblast::Precision{precision},
                                            found);
  return {found.begin(), found.end()};
}

}  // namespace tuner::preload
