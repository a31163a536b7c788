// A folder of CLBlast's source, with the changes that a patch is to make.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "tools/app/export/edited_text.hpp"
#include "tools/app/export/export_bundle.hpp"

namespace tuner::app {

// All throw InputError if the source is not as CLBlast 1.5.3 to 1.7.0 have it.
class ClblastSource {
 public:
  explicit ClblastSource(std::filesystem::path folder) : folder_(std::move(folder)) {}

  [[nodiscard]] Release release() const;
  EditedText& file(const std::string& path);
  [[nodiscard]] std::string diff() const;

  // These change the library's code, so that a tuned row is found and makes no call wrong. None is
  // made twice.
  void copy_batches_that_are_not_packed();
  void allow_unaligned_vectors_on_cpus();
  void tell_adrenos_apart();
  void ignore_spaces_after_names();

 private:
  struct Place {
    EditedText& text;
    std::size_t line;
  };

  [[nodiscard]] std::string read(const std::string& path) const;
  bool has(const std::string& path, const std::string& part);
  Place find(const std::string& path, const std::string& part);
  void replace(const std::string& path, const std::string& part, const std::string& with);

  std::filesystem::path folder_;
  std::map<std::string, EditedText> files_;
};

}  // namespace tuner::app
