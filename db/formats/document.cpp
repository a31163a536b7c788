#include "db/formats/document.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <istream>
#include <map>
#include <utility>

#include "db/formats/json_reader.hpp"
#include "db/formats/json_view.hpp"

namespace tuner::db {
namespace {

// Hands each item of a list to the readers as soon as it is whole.
class ItemDispatcher {
 public:
  explicit ItemDispatcher(const Readers& readers) : readers_(readers) {}

  // Returns whether any reader takes this list.
  bool dispatch(const ListItem& item) {
    if (item.list != list_) begin_list(item);
    for (auto* reader : takers_) {
      if (errors.contains(reader)) continue;
      try {
        reader->take(item.list, JsonView(item.value, item.key));
      } catch (const InputError& error) {
        note_error(*reader, item, error.what());
      } catch (const Json::exception& error) {
        note_error(*reader, item, plain_reason(error));
      }
    }
    ++index_;
    return !takers_.empty();
  }

  std::map<const Reader*, std::string> errors;  // the first of each

 private:
  void begin_list(const ListItem& item) {
    list_ = item.list;
    index_ = 0;
    takers_.clear();
    for (const auto& reader : readers_) {
      if (reader->has_list(list_)) takers_.push_back(reader.get());
    }
    if (takers_.size() < 2 || std::exchange(has_looked_ahead_, true)) return;
    // The keys before the list often settle the format, so that later readers need not read it.
    const auto first = std::ranges::find_if(
        takers_, [&](const Reader* taker) { return taker->recognises(item.head); });
    if (first != takers_.end()) takers_.erase(first + 1, takers_.end());
  }

  void note_error(const Reader& reader, const ListItem& item, const std::string& cause) {
    const auto place = item.key.empty() ? std::to_string(index_) : dump(item.key);
    errors[&reader] = fmt::format("{}[{}]: {}", list_, place, cause);
  }

  const Readers& readers_;
  bool has_looked_ahead_ = false;
  std::string list_;
  std::vector<Reader*> takers_;
  std::size_t index_ = 0;
};

}  // namespace

std::string read_document(const Member& file, const Readers& readers) {
  const auto first = file.beginning.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  if (first == std::string_view::npos) throw NoResults("it is empty");
  if (file.beginning[first] == '<' && file.beginning.find("<TuningData") != std::string_view::npos)
    throw NoResults("it is KTT's XML; have KTT save its results with OutputFormat::JSON");
  if (file.beginning[first] != '{' && file.beginning[first] != '/') {
    throw NoResults(
        "it is not a JSON object in UTF-8, an archive or a tuner database; CSV and code are not "
        "imported");
  }
  Json head;
  ItemDispatcher dispatcher(readers);
  std::optional<SyntaxError> fault;
  try {
    read_json(file.content, head, [&](const ListItem& item) { return dispatcher.dispatch(item); });
  } catch (const SyntaxError& error) {
    fault = error;
  }
  const auto found =
      std::ranges::find_if(readers, [&](const auto& reader) { return reader->recognises(head); });
  if (fault && !(fault->is_at_end && found != readers.end() && (*found)->may_be_cut_off() &&
                 (*found)->has_list(fault->last_key))) {
    throw InputError(fault->what());
  }
  if (found == readers.end()) {
    std::string formats;
    for (const auto& reader : readers) formats += (formats.empty() ? "" : ", ") + reader->format();
    throw NoResults("it is JSON, but of none of these formats: " + formats);
  }
  auto& reader = **found;
  try {
    reader.check_version(head);
    if (dispatcher.errors.contains(&reader)) throw InputError(dispatcher.errors.at(&reader));
    reader.finish(head);
  } catch (const Json::exception& error) {
    throw InputError(plain_reason(error));
  }
  return reader.format() + (fault ? ", cut off" : "");
}

}  // namespace tuner::db
