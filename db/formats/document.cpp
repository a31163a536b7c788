#include "db/formats/document.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <istream>
#include <map>
#include <utility>

#include "tuner/core/json.hpp"

namespace tuner::db {
namespace {

// Hands each item of a list to the readers as soon as it is whole.
class Dealer {
 public:
  Dealer(const Readers& readers, const Tape& tape) : readers_(readers), tape_(tape) {}

  // Whether the list is one of theirs.
  bool offer(Item list, Item item) {
    if (list != list_) turn_to(list);
    for (auto* reader : takers_) {
      if (complaints.contains(reader)) continue;
      try {
        reader->take(name_, item);
      } catch (const InputError& error) {
        complain(*reader, item, error.what());
      } catch (const Json::exception& error) {
        complain(*reader, item, plain_reason(error));
      }
    }
    ++items_;
    return !takers_.empty();
  }

  std::map<const Reader*, std::string> complaints;

 private:
  void turn_to(Item list) {
    list_ = list;
    name_ = list.key();
    items_ = 0;
    takers_.clear();
    for (const auto& reader : readers_) {
      if (reader->has_list(name_)) takers_.push_back(reader.get());
    }
    if (takers_.size() > 1 && !std::exchange(has_looked_ahead_, true)) drop_later_takers(list);
  }

  // The keys before the list often settle the format, which saves reading the list twice over.
  void drop_later_takers(Item list) {
    auto head = Json::object();
    for (auto member = tape_.root().begin(); member != list; ++member)
      head[std::string(member.key())] = member.json();
    const auto first =
        std::ranges::find_if(takers_, [&](const Reader* taker) { return taker->recognises(head); });
    if (first != takers_.end()) takers_.erase(first + 1, takers_.end());
  }

  void complain(const Reader& reader, Item item, const std::string& cause) {
    const auto place = item.key().empty() ? std::to_string(items_) : dump(item.key());
    complaints[&reader] = fmt::format("{}[{}]: {}", name_, place, cause);
  }

  const Readers& readers_;
  const Tape& tape_;
  bool has_looked_ahead_ = false;
  std::optional<Item> list_;
  std::string name_;
  std::vector<Reader*> takers_;
  std::size_t items_ = 0;
};

bool ends_within_a_list(Item head, const Reader& reader) {
  std::string last;
  for (const auto member : head) last = member.key();
  return reader.has_list(last);
}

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
  Tape tape;
  Dealer dealer(readers, tape);
  std::optional<SyntaxError> fault;
  try {
    tape.parse(file.content, [&](Item list, Item item) { return dealer.offer(list, item); });
  } catch (const SyntaxError& error) {
    fault = error;
  }
  const auto head = tape.root().json();
  const auto found =
      std::ranges::find_if(readers, [&](const auto& reader) { return reader->recognises(head); });
  if (fault && !(fault->is_at_end && found != readers.end() && (*found)->may_be_cut_off() &&
                 ends_within_a_list(tape.root(), **found))) {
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
    if (dealer.complaints.contains(&reader)) throw InputError(dealer.complaints.at(&reader));
    reader.finish(head);
  } catch (const Json::exception& error) {
    throw InputError(plain_reason(error));
  }
  return reader.format() + (fault ? ", cut off" : "");
}

}  // namespace tuner::db
