#include "db/formats/document.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <istream>
#include <map>

#include "tuner/json.hpp"

namespace tuner::db {
namespace {

constexpr std::size_t deepest_nesting = 64;

// Builds the document, but hands each item of a list to the readers as soon as it is whole.
class Splitter final : public nlohmann::json_sax<Json> {
 public:
  explicit Splitter(const Readers& readers) : readers_(readers) {}

  bool null() override { return put(nullptr); }
  bool boolean(bool value) override { return put(value); }
  bool number_integer(number_integer_t value) override { return put(value); }
  bool number_unsigned(number_unsigned_t value) override { return put(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return put(value); }
  bool string(string_t& value) override { return put(value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(Json::object()); }
  bool start_array(std::size_t /*size*/) override { return open(Json::array()); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    if (open_.size() == 1) {
      list_ = name;
      items_ = 0;
      is_list_ =
          std::ranges::any_of(readers_, [&](const auto& reader) { return reader->has_list(name); });
    }
    if (open_.size() == 2) item_key_ = name;
    key_.swap(name);
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    syntax_error = "not valid JSON: " + plain_reason(error);
    is_within_list = is_list_ && !open_.empty();
    return false;
  }

  Json head;
  std::map<const Reader*, std::string> complaints;
  std::string syntax_error;
  bool is_within_list = false;

 private:
  Json& place() {
    if (open_.empty()) return head;
    if (is_list_ && open_.size() == 2) return item_;
    if (open_.back()->is_array()) return open_.back()->emplace_back();
    auto& members = open_.back()->get_ref<Json::object_t&>();
    return members.try_emplace(members.end(), std::move(key_))->second;  // keys are often sorted
  }

  bool put(Json value) {
    place() = std::move(value);
    return hand_over();
  }

  bool open(Json container) {
    if (open_.size() == deepest_nesting) throw InputError("it is nested too deeply");
    open_.push_back(&(place() = std::move(container)));
    return true;
  }

  bool close() {
    open_.pop_back();
    return hand_over();
  }

  bool hand_over() {
    if (!is_list_ || open_.size() != 2) return true;
    for (const auto& reader : readers_) {
      if (!reader->has_list(list_) || complaints.contains(reader.get())) continue;
      try {
        reader->take(list_, item_);
      } catch (const InputError& error) {
        complain(*reader, error.what());
      } catch (const Json::exception& error) {
        complain(*reader, plain_reason(error));
      }
    }
    ++items_;
    return true;
  }

  void complain(const Reader& reader, const std::string& cause) {
    const auto item = open_.back()->is_array() ? std::to_string(items_) : dump(item_key_);
    complaints[&reader] = fmt::format("{}[{}]: {}", list_, item, cause);
  }

  const Readers& readers_;
  std::vector<Json*> open_;
  std::string key_;
  std::string list_;
  bool is_list_ = false;
  Json item_;
  std::string item_key_;
  std::size_t items_ = 0;
};

}  // namespace

std::string read_document(const Member& file, const Readers& readers) {
  const auto first = file.beginning.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  if (first == std::string_view::npos) throw NoResults("it is empty");
  if (file.beginning[first] != '{' && file.beginning[first] != '/') {
    throw NoResults("it is not a JSON object in UTF-8, an archive or a tuner database");
  }
  Splitter document(readers);
  const bool is_whole = Json::sax_parse(file.content, &document, Json::input_format_t::json, true,
                                        /*ignore_comments=*/true);
  const auto found = std::ranges::find_if(
      readers, [&](const auto& reader) { return reader->recognises(document.head); });
  const bool is_cut_off = !is_whole && document.is_within_list && file.content.eof();
  if (!is_whole && !(is_cut_off && found != readers.end() && (*found)->may_be_cut_off())) {
    throw InputError(document.syntax_error);
  }
  if (found == readers.end()) {
    std::string formats;
    for (const auto& reader : readers) formats += (formats.empty() ? "" : ", ") + reader->format();
    throw NoResults("it is JSON, but of none of these formats: " + formats);
  }
  auto& reader = **found;
  try {
    reader.check_version(document.head);
    if (document.complaints.contains(&reader)) throw InputError(document.complaints.at(&reader));
    reader.finish(document.head);
  } catch (const Json::exception& error) {
    throw InputError(plain_reason(error));
  }
  return reader.format() + (is_whole ? "" : ", cut off");
}

}  // namespace tuner::db
