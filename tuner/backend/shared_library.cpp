#include "tuner/backend/shared_library.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "tuner/job/executor.hpp"

namespace tuner {

SharedLibrary::SharedLibrary(const std::vector<std::string>& names, const std::string& symbol) {
  for (const auto& name : names) {
    void* const handle = dlopen(name.c_str(), RTLD_NOW);
    Dl_info found{};
    if (handle == nullptr || dladdr(dlsym(handle, symbol.c_str()), &found) == 0) continue;
    handle_ = handle;
    path_ = std::filesystem::weakly_canonical(found.dli_fname);
    return;
  }
}

void* SharedLibrary::find(const std::string& name) const {
  void* const function = dlsym(handle_, name.c_str());
  if (function == nullptr) throw CandidateFailure(Status::launch_failed, path_ + " has no " + name);
  return function;
}

}  // namespace tuner
