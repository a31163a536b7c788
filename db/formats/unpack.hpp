// The contents of a file, through compression and zip or tar archives, as streams.
#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>

namespace tuner::db {

struct Member {
  std::string name;            // the file's path, and its place in any archives
  std::string_view beginning;  // the first few thousand bytes; valid until `content` is read
  std::istream& content;       // its buffer throws InputError where the packing is damaged
  bool is_the_file = false;    // it is neither compressed nor in an archive
};

// Throws InputError, with a text that does not name the file.
void unpack(const std::filesystem::path& path, const std::function<void(const Member&)>& visit);

}  // namespace tuner::db
