// Several sets of parameters in one CLBlast at once.
//
// The library keeps one table for each platform, device, precision and kernel. It learns the
// platform from the device, and uses it for nothing but that key. So while a thread is inside a
// scope, the library is told that the platform is the scope's address. Each set is
// overridden once, in its own scope. A change of set then costs nothing, no other thread or
// routine sees it, and the program's own overrides stay where they are.
#pragma once

#include "tools/preload/clblast/library.hpp"

namespace tuner::preload {

class ParameterScope {
 public:
  // Needed once, before any is entered. It also routes the library's scratch memory through
  // scratch.hpp, and prepares KeptKernels. Throws std::runtime_error.
  static void prepare(const Library& library);

  ParameterScope(const Library& library, cl_device_id device, int precision, const Tables& tables);
  ParameterScope(const ParameterScope&) = delete;
  ParameterScope& operator=(const ParameterScope&) = delete;

  void set(const std::string& table, const Parameters& parameters);

  // Whether this set could make the call wrong or crash it, where the defaults would not.
  // `alignment` is the least among its operands. The rules keep such calls away too, but this goes
  // by what the tables hold, with the program's overrides.
  [[nodiscard]] bool endangers(const Call& call, std::size_t alignment) const;

  class Visit {
   public:
    explicit Visit(const ParameterScope* scope);  // null for the program's own tables
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit();

   private:
    const ParameterScope* before_;
  };

 private:
  [[nodiscard]] Parameters read(const std::string& table) const;
  [[nodiscard]] bool is_direct(const Call& call) const;
  [[nodiscard]] std::size_t alignment_for(const Call& call) const;

  const Library& library_;
  cl_device_id device_;
  int precision_;
};

}  // namespace tuner::preload
