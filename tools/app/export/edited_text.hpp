// A text that remembers the changes to its lines, and gives them as a unified diff.
#pragma once

#include <string>
#include <vector>

namespace tuner::app {

class EditedText {
 public:
  explicit EditedText(const std::string& text);

  // Removed lines keep their places, and read as empty.
  [[nodiscard]] std::size_t size() const { return lines_.size(); }
  [[nodiscard]] std::string line(std::size_t index) const;

  void insert(std::size_t before, const std::vector<std::string>& lines);
  void replace(std::size_t index, const std::string& line);

  // Empty if nothing has changed.
  [[nodiscard]] std::string diff(const std::string& path) const;

 private:
  struct Line {
    char mark = ' ';
    std::string text;
  };

  std::vector<Line> lines_;
  std::string line_end_;  // before the \n
};

}  // namespace tuner::app
