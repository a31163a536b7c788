#include "tools/preload/memory_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cstdio>
#include <system_error>

#include "tuner/core/descriptor.hpp"

namespace tuner::preload {
namespace {

constexpr int least_descriptor = 100;  // above those that scripts use by number

[[noreturn]] void throw_errno(const char* action) {
  throw std::system_error(errno, std::generic_category(), action);
}

std::span<std::byte> map_whole(int descriptor, std::size_t size) {
  void* mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (mapped == MAP_FAILED) throw_errno("cannot map a file in memory");
  return {static_cast<std::byte*>(mapped), size};
}

// A descriptor's number and a process's can both come to mean something else.
std::string address_of(int process, int descriptor, const struct stat& file) {
  return fmt::format("{}:{}:{}:{}", process, descriptor, file.st_dev, file.st_ino);
}

}  // namespace

MemoryFile create_memory_file(std::size_t size) {
  const Descriptor made(memfd_create("tuner", MFD_CLOEXEC));
  const int inherited = made ? fcntl(made.get(), F_DUPFD, least_descriptor) : -1;
  struct stat file{};
  if (inherited < 0 || ftruncate(inherited, static_cast<off_t>(size)) != 0 ||
      fstat(inherited, &file) != 0)
    throw_errno("cannot make a file in memory");
  return {map_whole(inherited, size), address_of(getpid(), inherited, file)};
}

std::span<std::byte> map_memory_file(const std::string& address) {
  int process = 0;
  int descriptor = -1;
  std::sscanf(address.c_str(), "%d:%d", &process, &descriptor);
  struct stat file{};
  const auto is_it = [&](int status) {
    return status == 0 && address_of(process, descriptor, file) == address;
  };
  if (is_it(fstat(descriptor, &file)))
    return map_whole(descriptor, static_cast<std::size_t>(file.st_size));

  const auto path = fmt::format("/proc/{}/fd/{}", process, descriptor);
  const Descriptor opened(is_it(stat(path.c_str(), &file)) ? open(path.c_str(), O_RDWR | O_CLOEXEC)
                                                           : -1);
  if (!is_it(fstat(opened.get(), &file))) throw_errno("the file in memory is gone");
  return map_whole(opened.get(), static_cast<std::size_t>(file.st_size));
}

}  // namespace tuner::preload
