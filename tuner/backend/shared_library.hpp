// A library that is loaded at run time, so that the program builds and starts without it.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace tuner {

// It is never unloaded, as its threads may outlive any object.
class SharedLibrary {
 public:
  // The first of these that loads and has the symbol.
  SharedLibrary(const std::vector<std::string>& names, const std::string& symbol);

  explicit operator bool() const { return handle_ != nullptr; }
  [[nodiscard]] const std::string& path() const { return path_; }

  // The arguments must have the very types that the function takes. Both throw CandidateFailure if
  // there is no such function.
  template <typename Result, typename... Arguments>
  Result call(const std::string& name, Arguments... arguments) const {
    return reinterpret_cast<Result (*)(Arguments...)>(find(name))(arguments...);
  }

  template <typename Result, typename... Arguments>
  [[nodiscard]] std::function<Result()> bind(const std::string& name,
                                             Arguments... arguments) const {
    auto* const function = reinterpret_cast<Result (*)(Arguments...)>(find(name));
    return [=] { return function(arguments...); };
  }

 private:
  [[nodiscard]] void* find(const std::string& name) const;

  void* handle_ = nullptr;
  std::string path_;
};

}  // namespace tuner
