// Diagnostics. Library code never prints: it logs, and the front end decides where the lines go.
#pragma once

#include <fmt/core.h>

#include <functional>
#include <optional>
#include <string>

namespace tuner::log {

enum class Level { debug, info, warning, error, off };

Level parse_level(const std::string& name);  // throws InputError

struct Settings {
  Level level = Level::info;
  std::function<void(Level, const std::string&)> callback;  // one call at a time
  std::optional<std::string> file;  // each line is appended, with its time and level
};

// For the whole process. Until it is called, nothing is logged. Throws InputError if the file
// cannot be opened.
void configure(const Settings& settings);

bool is_enabled(Level level);

// Control characters become '?', so that no imported name can drive a terminal.
void write(Level level, const std::string& text);

// It begins each of this thread's later lines, to tell jobs apart that run side by side.
void set_thread_prefix(std::string prefix);

template <typename... Arguments>
void debug(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  write(Level::debug, fmt::format(format, std::forward<Arguments>(arguments)...));
}

template <typename... Arguments>
void info(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  write(Level::info, fmt::format(format, std::forward<Arguments>(arguments)...));
}

template <typename... Arguments>
void warning(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  write(Level::warning, fmt::format(format, std::forward<Arguments>(arguments)...));
}

template <typename... Arguments>
void error(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  write(Level::error, fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace tuner::log
