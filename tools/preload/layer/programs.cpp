#include "tools/preload/layer/programs.hpp"

#include <fstream>
#include <iomanip>
#include <sstream>
#include <utility>

#include "kernels/spec/program_text.hpp"
#include "tuner/core/files.hpp"

namespace tuner::layer {
namespace {

namespace fs = std::filesystem;

fs::path note_for(const std::string& binary_hash) {
  return xdg_folder("XDG_CACHE_HOME", ".cache") / "tuner/known-binaries" / binary_hash;
}

std::vector<fs::path> include_folders(const std::string& options) {
  std::vector<fs::path> folders;
  std::istringstream words(options);
  for (std::string word; words >> std::quoted(word);) {
    if (!word.starts_with("-I")) continue;
    word.erase(0, 2);
    if (word.empty()) words >> std::quoted(word);
    std::erase(word, '"');
    folders.emplace_back(word);
  }
  return folders;
}

}  // namespace

std::shared_ptr<const Source> Programs::source_of(cl_program program) const {
  const std::scoped_lock lock(mutex_);
  const auto found = sources_.find(program);
  return found == sources_.end() ? nullptr : found->second;
}

void Programs::forget(cl_program program) {
  const std::scoped_lock lock(mutex_);
  sources_.erase(program);
}

void Programs::note_build(cl_program program, const char* options) {
  const auto text = query_text(next.clGetProgramInfo, program, cl_program_info{CL_PROGRAM_SOURCE});
  if (text.empty()) return;  // it was made from a binary
  forget(program);
  const std::string flags = options != nullptr ? options : "";
  auto read = kernels::spec::read_program(std::vector<kernels::spec::SourceText>{{"source", text}},
                                          include_folders(flags));
  Source source{fingerprint(read.fingerprint + flags)};
  if (is_capturing_) source = {source.fingerprint, read.files.size() > 1 ? read.text : text, flags};
  adopt(program, std::move(source));
}

void Programs::adopt(cl_program program, Source source) {
  const std::scoped_lock lock(mutex_);
  sources_[program] = std::make_shared<Source>(std::move(source));
}

void Programs::note_made_from(cl_program program, std::string_view binary) {
  Source source;
  std::ifstream note(note_for(fingerprint(binary)));
  if (note >> source.fingerprint >> std::quoted(source.options) >> std::quoted(source.text))
    adopt(program, std::move(source));
}

void Programs::note_binaries(cl_program program, std::span<unsigned char* const> binaries) const {
  const auto source = source_of(program);
  if (!source || binaries.empty()) return;
  std::vector<std::size_t> sizes(binaries.size());
  require(next.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES,
                                sizes.size() * sizeof(std::size_t), sizes.data(), nullptr));
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (binaries[i] == nullptr || sizes[i] == 0) continue;
    const auto note = note_for(fingerprint({reinterpret_cast<const char*>(binaries[i]), sizes[i]}));
    if (source->text.empty() && fs::exists(note)) continue;
    fs::create_directories(note.parent_path());
    fs::permissions(note.parent_path(), fs::perms::owner_all);
    write_file(note, [&](std::ostream& out) {
      out << source->fingerprint << ' ' << std::quoted(source->options) << ' '
          << std::quoted(source->text);
    });
  }
}

}  // namespace tuner::layer
