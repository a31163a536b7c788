// For each Gemm call the library looks up its tables and plans its launches anew, while a GPU
// waits. So a call that comes a second time is recorded, and from then on played.
#pragma once

#include <map>
#include <mutex>

#include "tools/preload/clblast/parameter_scope.hpp"
#include "tools/preload/clblast/recording.hpp"

namespace tuner::preload {

class Repeats {
 public:
  // The status of the call, which `by_library` makes unless a recording does.
  int carry_out(const Library& library, const ParameterScope& scope, const Caught& caught,
                const Forward& by_library);

  // The calls in this context, which has ended; or else all, as the library's parameters or
  // programs have changed.
  void forget(cl_context context = nullptr);

 private:
  // All that the library's launches depend on. A scope is of one device. A recording's
  // kernels keep their context alive, so no other can come to have its address.
  struct Key {
    Call call;
    std::uint64_t alpha_bits = 0;
    std::uint64_t beta_bits = 0;
    std::array<bool, 3> are_one_buffer{};  // if so, a recording cannot tell which was meant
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
