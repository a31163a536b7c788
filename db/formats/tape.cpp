#include "db/formats/tape.hpp"

#include <fmt/core.h>
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <cmath>
#include <istream>

#include <utility>
#include "tuner/core/text.hpp"

namespace tuner::db {
namespace {

constexpr std::size_t deepest_nesting = 64;

// Of one item of a list, together with all that is outside the lists. The lists may have any
// length.
constexpr std::size_t most_held_values = 4'000'000;
constexpr std::size_t most_held_bytes = 64'000'000;

[[noreturn]] void refuse_size() {
  throw InputError(fmt::format("it has an entry of more than {} MB, or {} million values",
                               most_held_bytes / 1'000'000, most_held_values / 1'000'000));
}

// RapidJSON's own conversion of numbers is not exact. Python writes NaN and Infinity.
constexpr unsigned parse_flags = rapidjson::kParseCommentsFlag | rapidjson::kParseNanAndInfFlag |
                                 rapidjson::kParseNumbersAsStringsFlag;

// The parser's own check of the encoding slows all text down, and nearly all is ASCII.
bool is_utf8(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return true;
  rapidjson::MemoryStream in(text.data(), text.size());
  for (unsigned code = 0; in.Tell() < text.size();) {
    if (!rapidjson::UTF8<>::Decode(in, &code)) return false;
  }
  return true;
}

// NOLINTBEGIN(readability-identifier-naming): RapidJSON's concepts

// A stream that knows its line.
class Input {
 public:
  using Ch = char;

  // `values` counts what the parser has found; it holds a long text, or passes over blanks, unseen.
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
    pass_over(static_cast<std::size_t>(at_ - block_.data()));
    return fmt::format("line {}, column {}", line_, column_);
  }

 private:
  void pass_over(std::size_t count) {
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
    pass_over(block_.size());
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

}  // namespace

class Tape::Builder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Builder> {
 public:
  Builder(Tape& tape, const Offer* offer) : tape_(tape), offer_(offer) {}

  bool Null() { return put(Kind::null); }
  bool Bool(bool value) { return put(Kind::boolean, value ? 1 : 0); }
  bool String(const char* text, unsigned size, bool /*copy*/) {
    return is_utf8({text, size}) && put(Kind::string, 0, 0, {text, size});
  }
  bool RawNumber(const char* text, unsigned size, bool /*copy*/) {
    if (const auto whole = parse_number<std::int64_t>({text, size}))
      return put(Kind::integer, *whole);
    const auto real = parse_number<double>({text, size});
    if (!real) exclusion = "The number is out of range.";
    return real && (std::isfinite(*real) ? put(Kind::real, 0, *real) : put(Kind::null));
  }
  bool Key(const char* text, unsigned size, bool /*copy*/) {
    tape_.key({text, size});
    return is_utf8({text, size});
  }
  bool StartObject() { return open(Kind::object); }
  bool StartArray() { return open(Kind::array); }
  bool EndObject(unsigned /*members*/) { return close(); }
  bool EndArray(unsigned /*elements*/) { return close(); }

  const char* exclusion = "The text is not in UTF-8.";  // why it has stopped the parser
  std::size_t values = 0;

 private:
  bool put(Kind kind, std::int64_t integer = 0, double real = 0, std::string_view text = {}) {
    tape_.put(kind, integer, real, text);
    return hand_over(tape_.nodes_.size() - 1);
  }

  bool open(Kind kind) {
    if (tape_.open_.size() == deepest_nesting) throw InputError("it is nested too deeply");
    tape_.put(kind);
    return true;
  }

  bool close() {
    const auto node = tape_.open_.back();
    tape_.close();
    return hand_over(node);
  }

  bool hand_over(std::size_t node) {
    ++values;
    if (tape_.nodes_.size() > most_held_values || tape_.texts_.size() > most_held_bytes)
      refuse_size();
    if (offer_ != nullptr && tape_.open_.size() == 2 &&
        (*offer_)({tape_, tape_.open_.back()}, {tape_, node}))
      tape_.drop_from(node);
    return true;
  }

  Tape& tape_;
  const Offer* offer_;
};

// NOLINTEND(readability-identifier-naming)

void Tape::key(std::string_view name) {
  texts_ += name;
  key_size_ = name.size();
}

void Tape::put(Kind kind, std::int64_t integer, double real, std::string_view text) {
  if (kind == Kind::array || kind == Kind::object) open_.push_back(nodes_.size());
  nodes_.push_back(
      {kind, texts_.size() - key_size_, key_size_, text.size(), nodes_.size() + 1, integer, real});
  if (!text.empty()) texts_ += text;
  key_size_ = 0;
}

void Tape::close() {
  nodes_[open_.back()].next = nodes_.size();
  open_.pop_back();
}

void Tape::drop_from(std::size_t node) {
  texts_.resize(nodes_[node].key_at);
  nodes_.resize(node);
}

void Tape::clear() {
  nodes_.clear();
  texts_.clear();
  open_.clear();
  key_size_ = 0;
}

Item Tape::root() const { return {*this, 0}; }

void Tape::parse(const std::string& text) {
  Builder builder(*this, nullptr);
  rapidjson::StringStream stream(text.c_str());
  if (const auto result = rapidjson::Reader().Parse<parse_flags>(stream, builder); !result)
    throw InputError(std::string("not valid JSON: ") + rapidjson::GetParseError_En(result.Code()));
}

void Tape::parse(std::istream& in, const Offer& offer) {
  Builder builder(*this, &offer);
  Input input(*in.rdbuf(), builder.values);
  const auto result = rapidjson::Reader().Parse<parse_flags>(input, builder);
  const auto place = input.place();
  const bool is_at_nul = input.Peek() == 0;
  while (input.Peek() == 0 && !input.is_at_end()) input.Take();  // a crash can leave a tail of them
  if (result && input.is_at_end()) return;

  if (open_.size() > 2) {
    drop_from(open_[2]);
    open_.resize(2);
  }
  while (!open_.empty()) close();
  if (nodes_.empty()) put(Kind::null);
  std::string cause = rapidjson::GetParseError_En(result.Code());
  if (result.Code() == rapidjson::kParseErrorTermination) cause = builder.exclusion;
  if (is_at_nul) cause = input.is_at_end() ? "It ends too early." : "It has a NUL byte.";
  throw SyntaxError(fmt::format("not valid JSON at {}. {}", place, cause), input.is_at_end());
}

}  // namespace tuner::db
