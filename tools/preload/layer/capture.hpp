// Saves one launch of each key: its source, its arguments, and its memory before and after.
#pragma once

#include <set>

#include "tools/preload/layer/profiler.hpp"
#include "tools/preload/layer/snapshot.hpp"

namespace tuner::layer {

// The capture of one launch. The constructor enqueues the copies of its inputs.
class Capture {
 public:
  struct Saved {
    Memory memory;
    std::string name;
    bool may_be_written = false;
  };

  Capture(const Launch& launch, std::filesystem::path folder, std::vector<Saved> saved);

  // What the launch must wait for.
  [[nodiscard]] const Events& inputs_taken() const { return inputs_taken_; }

  // Returns an event that the caller owns. It ends once the launch's output has been copied.
  cl_event finish(cl_event launched);

  // For a launch that the driver has rejected, whose memory the program may free at once.
  void abandon() const;

 private:
  cl_command_queue queue_;
  std::filesystem::path folder_;
  std::vector<Saved> saved_;
  Snapshots snapshots_;
  Events inputs_taken_;
};

class Capturer {
 public:
  explicit Capturer(preload::ProfileFile& file) : file_(file) {}

  // Null if this launch is not to be captured. Why it cannot be goes into the activity.
  std::unique_ptr<Capture> begin(const Launch& launch, const Kernel& kernel, Activity& activity,
                                 std::uint64_t kernels_ns);

 private:
  std::unique_ptr<Capture> start(const Launch& launch, const Kernel& kernel, Activity& activity,
                                 bool is_heavy);
  cl_program described_program(const Launch& launch, const Source& source);

  preload::ProfileFile& file_;
  std::mutex mutex_;
  std::map<const Activity*, bool> tried_;  // true once no further attempt is to be made
  std::map<std::pair<std::string, cl_device_id>, cl_program> described_;
};

}  // namespace tuner::layer
