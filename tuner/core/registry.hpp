// Lists to which each source file adds its own entries, so that no other file has to name them.
// A constant of this type does so before `main` starts; see cmake/layer.cmake for the linker's
// part.
#pragma once

#include <map>
#include <utility>
#include <vector>

namespace tuner {

template <typename Entry>
class Registry {
 public:
  Registry(int place, Entry entry) { by_place().emplace(place, std::move(entry)); }

  // The lowest place first.
  static std::vector<Entry> all() {
    std::vector<Entry> entries;
    for (const auto& [place, entry] : by_place()) entries.push_back(entry);
    return entries;
  }

 private:
  static std::multimap<int, Entry>& by_place() {
    static std::multimap<int, Entry> entries;
    return entries;
  }
};

}  // namespace tuner
