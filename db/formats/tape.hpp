// JSON in a flat form whose memory is used again. A file can have a million results, and building a
// tree for each takes several times as long as storing it.
#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "tuner/core/error.hpp"
#include "tuner/core/value.hpp"

namespace tuner::db {

class Item;

class SyntaxError : public InputError {
 public:
  SyntaxError(const std::string& text, bool at_end) : InputError(text), is_at_end(at_end) {}
  bool is_at_end;
};

class Tape {
 public:
  enum class Kind : std::uint8_t { null, boolean, integer, real, string, array, object };

  // These add a value to the innermost open array or object.
  void key(std::string_view name);
  void put(Kind kind, std::int64_t integer = 0, double real = 0, std::string_view text = {});
  void close();
  void parse(const std::string& text);

  // Calls `offer` with each value two levels down, and its parent; it is dropped if that returns
  // true. After a SyntaxError the tape holds what was whole by then.
  using Offer = std::function<bool(Item list, Item item)>;
  void parse(std::istream& in, const Offer& offer);

  void clear();
  [[nodiscard]] Item root() const;

 private:
  friend class Item;
  class Builder;

  struct Node {
    Kind kind;
    std::size_t key_at;  // in `texts_`, where its text follows
    std::size_t key_size;
    std::size_t text_size;
    std::size_t next;  // the node after it and all that it holds
    std::int64_t integer;
    double real;
  };

  void drop_from(std::size_t node);

  std::vector<Node> nodes_;
  std::string texts_;
  std::size_t key_size_ = 0;  // of the next value
  std::vector<std::size_t> open_;
};

// A value on a tape. Asking it for what it is not throws InputError.
class Item {
 public:
  using Kind = Tape::Kind;

  Item(const Tape& tape, std::size_t node) : tape_(&tape), node_(node) {}

  [[nodiscard]] Kind kind() const { return node().kind; }
  [[nodiscard]] bool is_number() const { return kind() == Kind::integer || kind() == Kind::real; }
  [[nodiscard]] std::string_view key() const {
    return {tape_->texts_.data() + node().key_at, node().key_size};
  }

  [[nodiscard]] std::int64_t integer() const;
  [[nodiscard]] double real() const;
  [[nodiscard]] std::string_view text() const;
  [[nodiscard]] Value value() const;
  [[nodiscard]] nlohmann::json json() const;
  [[nodiscard]] std::string dump() const;  // the same text as that of json()

  [[nodiscard]] std::optional<Item> find(std::string_view key) const;
  [[nodiscard]] Item at(std::string_view key) const;
  [[nodiscard]] Item at(std::size_t place) const;

  // Both can be iterated over.
  [[nodiscard]] Item members() const { return as(Kind::object); }
  [[nodiscard]] Item elements() const { return as(Kind::array); }

  [[nodiscard]] Item begin() const { return {*tape_, node_ + 1}; }
  [[nodiscard]] Item end() const { return {*tape_, node().next}; }
  Item operator*() const { return *this; }
  Item& operator++() { return *this = end(); }
  bool operator==(const Item&) const = default;

 private:
  [[nodiscard]] const Tape::Node& node() const { return tape_->nodes_[node_]; }
  [[nodiscard]] Item as(Kind wanted) const;
  void write(std::string& out) const;

  const Tape* tape_;
  std::size_t node_;
};

}  // namespace tuner::db
