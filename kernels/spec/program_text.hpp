// A user's source, as text.
#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/core/value.hpp"

namespace tuner::kernels::spec {

// With its includes put in, so that an edit during a search changes nothing, and a result's
// identity covers all that was compiled.
struct ProgramText {
  std::string text;         // without comments; #line keeps the compiler's messages right
  std::string fingerprint;  // of the files as they are
  std::vector<std::filesystem::path> files;
};

struct SourceText {
  std::filesystem::path path;  // for the compiler's messages, and to find includes
  std::string content;
};

// Joins the files. An include is looked for beside the file that names it, then in `folders`; one
// in angle brackets the other way round. Throws InputError.
ProgramText read_program(const std::vector<SourceText>& texts,
                         const std::vector<std::filesystem::path>& folders);
ProgramText read_program(const std::vector<std::filesystem::path>& files,
                         const std::vector<std::filesystem::path>& folders);

// Calls `with` for each run of letters, digits and underscores outside of quotes, and its place.
std::string with_words_replaced(
    std::string_view text, const std::function<std::string(const std::string&, std::size_t)>& with);

std::set<std::string> identifiers_in(std::string_view text);

// What the text defines outside of any #if.
std::set<std::string> unconditional_definitions(const std::string& text);

// The words of its pragmas that unroll a loop.
std::set<std::string> unroll_factors(const std::string& text);

// As in Kernel Tuner, a parameter whose name has "loop_unroll_factor" in it may be 0. The compiler
// then chooses, so the pragmas that name it are left out.
std::vector<std::string> zero_unroll_factors(const NamedValues& set);
std::string without_unrolling_by_zero(const std::string& text, const NamedValues& set);

// A value as the preprocessor gets it: a float keeps its point, and a boolean is 1 or 0.
std::string token_text(const Value& value);

// "#define A 1", a line for each.
std::string definition_lines(const NamedValues& definitions);

// Whether a string can be a definition's value without reaching into the lines after it.
bool stays_on_its_line(const std::string& value);

}  // namespace tuner::kernels::spec
