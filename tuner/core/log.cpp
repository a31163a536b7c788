#include "tuner/core/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/sinks/basic_file_sink.h>

#include <algorithm>
#include <array>
#include <mutex>

#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner::log {
namespace {

// In the order of Level.
constexpr std::array level_names{"debug", "info", "warning", "error", "off"};
constexpr std::array spdlog_levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                   spdlog::level::err, spdlog::level::off};

spdlog::level::level_enum to_spdlog(Level level) {
  return spdlog_levels.at(static_cast<std::size_t>(level));
}

class CallbackSink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  explicit CallbackSink(decltype(Settings::callback) callback) : callback_(std::move(callback)) {}

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    const auto level = std::ranges::find(spdlog_levels, message.level) - spdlog_levels.begin();
    callback_(static_cast<Level>(level), {message.payload.data(), message.payload.size()});
  }
  void flush_() override {}

  decltype(Settings::callback) callback_;
};

std::mutex logger_mutex;
std::shared_ptr<spdlog::logger> logger;
thread_local std::string thread_prefix;

std::shared_ptr<spdlog::logger> current_logger() {
  const std::scoped_lock lock(logger_mutex);
  return logger;
}

}  // namespace

Level parse_level(const std::string& name) {
  const auto wanted = lower_case(name) == "warn" ? "warning" : lower_case(name);
  const auto* const found = std::ranges::find(level_names, wanted);
  if (found != level_names.end()) return static_cast<Level>(found - level_names.begin());
  throw InputError(fmt::format("unknown log level '{}'; choose from {}", name,
                               join({level_names.begin(), level_names.end()})));
}

void configure(const Settings& settings) {
  auto made = std::make_shared<spdlog::logger>("tuner");
  if (settings.callback) made->sinks().push_back(std::make_shared<CallbackSink>(settings.callback));
  try {
    if (settings.file)
      made->sinks().push_back(std::make_shared<spdlog::sinks::basic_file_sink_mt>(*settings.file));
  } catch (const spdlog::spdlog_ex& failure) {
    throw InputError(fmt::format("cannot write the log: {}", failure.what()));
  }
  made->set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l: %v", spdlog::pattern_time_type::utc);
  made->set_level(to_spdlog(settings.level));
  made->flush_on(spdlog::level::debug);
  const std::scoped_lock lock(logger_mutex);
  logger = std::move(made);
}

bool is_enabled(Level level) {
  const auto current = current_logger();
  return current && current->should_log(to_spdlog(level));
}

void write(Level level, const std::string& text) {
  if (const auto current = current_logger())
    current->log(to_spdlog(level), spdlog::string_view_t(printable(thread_prefix + text)));
}

void set_thread_prefix(std::string prefix) { thread_prefix = std::move(prefix); }

}  // namespace tuner::log
