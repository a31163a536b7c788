// Linux tends to wake all of PoCL's threads on one core, and to leave them there for milliseconds.
// A short kernel then has the speed of one core in some processes, and of all in others.
#pragma once

#include <sched.h>
#include <unistd.h>

#include <cstdlib>
#include <initializer_list>

namespace tuner::preload {

// Has PoCL keep each thread on a core of its own, unless the user has chosen. It gives its n-th
// thread the n-th core, which is right only if this process is to use them all. Call it before the
// driver starts. A child process decides anew.
inline void ask_for_thread_affinity() {
  constexpr const char* setting = "POCL_AFFINITY";
  constexpr const char* marker = "TUNER_HAS_SET_AFFINITY";
  if (const char* value = std::getenv(setting);
      value != nullptr && (*value != '1' || std::getenv(marker) == nullptr))
    return;
  cpu_set_t allowed{};
  const bool uses_all_cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
                              CPU_COUNT(&allowed) == sysconf(_SC_NPROCESSORS_CONF) &&
                              std::getenv("POCL_MAX_PTHREAD_COUNT") == nullptr &&
                              std::getenv("POCL_CPU_MAX_CU_COUNT") == nullptr;
  for (const char* name : {setting, marker}) uses_all_cores ? setenv(name, "1", 1) : unsetenv(name);
}

}  // namespace tuner::preload
