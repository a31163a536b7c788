// The program defines five OpenCL functions itself, so that CLBlast's calls come here first. While
// no Hooks or ScratchLease object exists, they go on to the loader unchanged.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "kernels/clblast/scratch.hpp"
#include "tuner/backend/opencl/backend.hpp"

namespace tuner::kernels::clblast {

// For a ScratchLease in this program.
const MemoryApi& memory_api();

enum class Launching {
  as_asked,
  // For the call in which the library compiles, which runs without holding the device:
  first_group,  // a CPU driver generates its code at the first launch
  not_at_all,
};

struct HookSettings {
  std::set<std::string> kernels;  // that the call may launch

  // Only those are compiled, and not even those that an earlier program has with the same lines.
  bool reduces = false;
  Launching launching = Launching::as_asked;

  // Whether each launch gets an event. On a GPU that can take as long as a short call does.
  bool makes_events = true;
};

// So that no later program takes a kernel from an earlier one.
void forget_shared_kernels();

struct Launch {
  std::string kernel;
  opencl::Event event;
};

// While it exists, the library also gets a stand-in for each program's binary, which on PoCL is
// most of the cost of a build. It caches the stand-in for other contexts, so there must be none.
class Hooks {
 public:
  explicit Hooks(HookSettings settings);
  Hooks(const Hooks&) = delete;
  Hooks& operator=(const Hooks&) = delete;
  ~Hooks();

  HookSettings settings;
  std::vector<Launch> launches;
};

}  // namespace tuner::kernels::clblast
