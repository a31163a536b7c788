// For each call the library looks up its tables and plans its launches anew, while a GPU
// waits. So a call that comes a second time is recorded, and from then on played.
#pragma once

#include <map>
#include <mutex>

#include "tools/preload/clblast/parameter_scope.hpp"
#include "tools/preload/clblast/recording.hpp"

namespace tuner::preload {

class Repeats {
 public:
  // The status of the call, which `by_library` makes unless a recording does. The scope is null for
  // the default parameters.
  int carry_out(const Library& library, const ParameterScope* scope, cl_device_id device,
                const InterceptedCall& caught, const Forward& by_library);

  // The calls in this context, which has ended; or else all, as the library's parameters or
  // programs have changed.
  void forget(cl_context context = nullptr);

 private:
  // All that the library's launches depend on. A recording's
  // kernels keep their context alive, so no other can come to have its address.
  struct Key {
    Call call;
    std::uint64_t alpha_bits = 0;
    std::uint64_t beta_bits = 0;
    std::size_t result_offset = 0;
    std::uint64_t are_one_buffer =
        0;  // a bit for each pair; a recording cannot tell which was meant
    cl_device_id device = nullptr;
    const ParameterScope* scope = nullptr;
    cl_context context = nullptr;

    auto operator<=>(const Key&) const = default;
  };

  // A thread has a recording to itself until it puts it back.
  struct Taken {
    std::optional<Recording> recording;
    bool has_come_before = false;
    std::uint64_t era = 0;
  };

  Taken take(const Key& key);
  void make_room();
  void put_back(const Key& key, Taken taken);

  std::mutex mutex_;
  std::map<Key, std::optional<Recording>> seen_;
  std::uint64_t era_ = 0;  // counts those changes
};

}  // namespace tuner::preload
