#include "db/formats/json_reader.hpp"

#include <fmt/core.h>
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <cmath>
#include <istream>
#include <utility>

#include "tuner/core/json.hpp"
#include "tuner/core/text.hpp"

namespace tuner::db {
namespace {

constexpr std::size_t deepest_nesting = 64;
constexpr std::size_t item_depth = 2;  // within the root and a list

// These limit what is in memory at once: one item of a list, and all that is outside the lists.
constexpr std::size_t most_held_values = 4'000'000;
constexpr std::size_t most_held_bytes = 64'000'000;

[[noreturn]] void refuse_size() {
  throw InputError(fmt::format("it has an entry of more than {} MB, or {} million values",
                               most_held_bytes / 1'000'000, most_held_values / 1'000'000));
}

// RapidJSON's own conversion of numbers is not exact. Python writes NaN and Infinity.
constexpr unsigned parse_flags = rapidjson::kParseCommentsFlag | rapidjson::kParseNanAndInfFlag |
                                 rapidjson::kParseNumbersAsStringsFlag;

// Faster than the parser's own check of the encoding, since nearly all text is ASCII.
bool is_utf8(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return true;
  rapidjson::MemoryStream in(text.data(), text.size());
  for (unsigned code = 0; in.Tell() < text.size();) {
    if (!rapidjson::UTF8<>::Decode(in, &code)) return false;
  }
  return true;
}

// NOLINTBEGIN(readability-identifier-naming): RapidJSON's concepts

// A buffered stream that counts lines and columns.
class Input {
 public:
  using Ch = char;

  // `values` is the number of values parsed so far. If it stands still for too many bytes, the
  // parser is collecting an endless string or skipping endless blanks, and the file is refused.
  Input(std::streambuf& source, const std::size_t& values) : source_(source), values_(values) {
    refill();
    if (block_.starts_with("\xEF\xBB\xBF")) at_ += 3;
  }

  [[nodiscard]] char Peek() const { return *at_; }
  char Take() {
    const char taken = *at_;
    if (++at_ >= end_) [[unlikely]]
      refill();
    return taken;
  }
  static std::size_t Tell() { return 0; }

  // For parsing in place, which is not done.
  static char* PutBegin() { return nullptr; }
  static void Put(char /*c*/) {}
  static std::size_t PutEnd(char* /*begin*/) { return 0; }

  [[nodiscard]] bool is_at_end() const { return at_ == end_; }

  std::string place() {
    count_lines(static_cast<std::size_t>(at_ - block_.data()));
    return fmt::format("line {}, column {}", line_, column_);
  }

 private:
  void count_lines(std::size_t count) {
    const std::string_view passed(block_.data(), count);
    const auto last = passed.rfind('\n');
    line_ += std::ranges::count(passed, '\n');
    column_ = last == std::string_view::npos ? column_ + count : count - last;
  }

  [[gnu::noinline]] void refill() {
    constexpr std::streamsize block_bytes = 1 << 16;
    bytes_without_value_ =
        std::exchange(values_seen_, values_) == values_ ? bytes_without_value_ + block_.size() : 0;
    if (bytes_without_value_ > most_held_bytes) refuse_size();
    count_lines(block_.size());
    block_.resize(block_bytes);
    block_.resize(static_cast<std::size_t>(source_.sgetn(block_.data(), block_bytes)));
    at_ = block_.data();
    end_ = at_ + block_.size();
  }

  std::streambuf& source_;
  const std::size_t& values_;
  std::size_t values_seen_ = 0;
  std::size_t bytes_without_value_ = 0;
  std::string block_;
  const char* at_ = nullptr;
  const char* end_ = nullptr;  // where the string has its NUL
  std::int64_t line_ = 1;
  std::size_t column_ = 1;
};

// Passes each value that is not an array or an object to Derived::add().
template <typename Derived>
class ScalarHandler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Derived> {
 public:
  bool Null() { return emit(nullptr); }
  bool Bool(bool value) { return emit(value); }
  bool String(const char* text, unsigned size, bool /*copy*/) {
    return is_utf8({text, size}) && emit(std::string(text, size));
  }
  bool RawNumber(const char* text, unsigned size, bool /*copy*/) {
    if (const auto whole = parse_number<std::int64_t>({text, size})) return emit(*whole);
    const auto real = parse_number<double>({text, size});
    if (!real) stop_reason = "The number is out of range.";
    return real && (std::isfinite(*real) ? emit(*real) : emit(nullptr));
  }

  const char* stop_reason = "The text is not in UTF-8.";

 private:
  friend Derived;
  ScalarHandler() = default;

  bool emit(auto value) { return static_cast<Derived*>(this)->add(std::move(value)); }
};

// Builds a tree. Each item of a list goes to `take` first, which may keep it out of the tree.
class TreeBuilder : public ScalarHandler<TreeBuilder> {
 public:
  explicit TreeBuilder(ItemTaker take) : take_(std::move(take)) {}

  bool Key(const char* text, unsigned size, bool /*copy*/) {
    held_.bytes += size;
    open_.back().key.assign(text, size);
    return is_utf8({text, size});
  }
  bool StartObject() { return open(Json::value_t::object); }
  bool StartArray() { return open(Json::value_t::array); }
  bool EndObject(unsigned /*members*/) { return close(); }
  bool EndArray(unsigned /*elements*/) { return close(); }

  // After an error: drops the unfinished item, and closes what holds it.
  void close_all() {
    while (open_.size() > item_depth) open_.pop_back();
    while (!open_.empty()) close();
  }

  Json root;
  std::string last_key;  // at the top level
  std::size_t values = 0;

 private:
  friend ScalarHandler;

  struct Container {
    Json json;
    std::string key;  // of the member that is being read
  };
  struct Size {
    std::size_t values = 0;
    std::size_t bytes = 0;
  };

  bool open(Json::value_t type) {
    if (open_.size() == deepest_nesting) throw InputError("it is nested too deeply");
    open_.push_back({Json(type)});
    if (open_.size() == item_depth) held_before_item_ = held_;
    return true;
  }

  bool close() {
    auto whole = std::move(open_.back().json);
    open_.pop_back();
    return add(std::move(whole));
  }

  bool add(Json&& value) {
    ++values;
    if (value.is_string()) held_.bytes += value.get_ref<const std::string&>().size();
    if (++held_.values > most_held_values || held_.bytes > most_held_bytes) refuse_size();
    if (open_.empty()) {
      root = std::move(value);
      return true;
    }
    auto& [parent, key] = open_.back();
    if (open_.size() == item_depth) {
      if (take_(ListItem{open_.front().json, open_.front().key, key, value})) {
        held_ = held_before_item_;
        return true;
      }
      held_before_item_ = held_;
    }
    if (open_.size() == 1) last_key = key;
    if (auto* members = parent.get_ptr<Json::object_t*>()) {
      members->insert_or_assign(members->end(), key, std::move(value));
    } else {
      parent.push_back(std::move(value));
    }
    return true;
  }

  ItemTaker take_;
  std::vector<Container> open_;
  Size held_;
  Size held_before_item_;
};

// This and the next build no tree, since they run for every winner of a database. Default() gets
// the events that a handler has no function for.
struct ValuesBuilder : ScalarHandler<ValuesBuilder> {
  static bool Default() { throw InputError("it is no object of numbers, booleans and strings"); }
  bool StartObject() { return !std::exchange(is_open, true) || Default(); }
  static bool EndObject(unsigned /*members*/) { return true; }
  bool Key(const char* text, unsigned size, bool /*copy*/) {
    key.assign(text, size);
    return is_utf8(key);
  }
  static bool add(std::nullptr_t) { return Default(); }
  bool add(Value value) {
    values.emplace_hint(values.end(), std::move(key), std::move(value));
    return is_open || Default();
  }

  NamedValues values;
  std::string key;
  bool is_open = false;
};

struct SamplesBuilder : ScalarHandler<SamplesBuilder> {
  static bool Default() { throw InputError("it is no list of pairs of times"); }
  bool StartArray() {
    pair.clear();
    return ++depth <= 2 || Default();
  }
  bool EndArray(unsigned /*elements*/) {
    if (--depth == 0) return true;
    if (pair.size() < 2) return Default();
    samples.push_back({pair[0], pair[1]});
    return true;
  }
  bool add(const Json& time) {
    if (depth != 2 || !time.is_number()) return Default();
    pair.push_back(time.get<double>());
    return true;
  }

  std::vector<Sample> samples;
  std::vector<double> pair;
  int depth = 0;
};

// NOLINTEND(readability-identifier-naming)

void parse_text(const std::string& text, auto& builder) {
  rapidjson::StringStream stream(text.c_str());
  if (const auto result = rapidjson::Reader().Parse<parse_flags>(stream, builder); !result)
    throw InputError(std::string("not valid JSON: ") + rapidjson::GetParseError_En(result.Code()));
}

}  // namespace

void read_json(std::istream& in, Json& root, const ItemTaker& take) {
  TreeBuilder builder(take);
  Input input(*in.rdbuf(), builder.values);
  const auto result = rapidjson::Reader().Parse<parse_flags>(input, builder);
  const auto place = input.place();
  const bool is_at_nul = input.Peek() == 0;
  while (input.Peek() == 0 && !input.is_at_end()) input.Take();  // a crash can leave a tail of them
  builder.close_all();
  root = std::move(builder.root);
  if (result && input.is_at_end()) return;

  std::string cause = rapidjson::GetParseError_En(result.Code());
  if (result.Code() == rapidjson::kParseErrorTermination) cause = builder.stop_reason;
  if (is_at_nul) cause = input.is_at_end() ? "It ends too early." : "It has a NUL byte.";
  throw SyntaxError(fmt::format("not valid JSON at {}. {}", place, cause), input.is_at_end(),
                    builder.last_key);
}

Json read_json(const std::string& text) {
  TreeBuilder builder([](const ListItem&) { return false; });
  parse_text(text, builder);
  return std::move(builder.root);
}

NamedValues read_values(const std::string& text) {
  ValuesBuilder builder;
  parse_text(text, builder);
  return std::move(builder.values);
}

std::vector<Sample> read_samples(const std::string& text) {
  SamplesBuilder builder;
  parse_text(text, builder);
  return std::move(builder.samples);
}

}  // namespace tuner::db
