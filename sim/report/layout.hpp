#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/integers.hpp"

// Laying out text for a terminal. Widths count UTF-8 characters.
namespace stridesim::report {

inline constexpr int64_t kPageWidth = 100;

/// "1,234,567".
std::string grouped(int64_t number);

/// "1 layer", "3 layers".
std::string counted(int64_t count, std::string_view noun);

/// "a", "a and b", "a, b and c".
std::string in_prose(std::vector<std::string> names);

/// How `value` stands to `base`: "+1.25%", "-40.00%", "12.5x", or "=".
std::string change(double value, double base);
std::string change(int64_t value, int64_t base);

/// A user's text made printable and, if it is too wide, cut at the front, since the names of
/// layers differ at the end.
std::string fitted(std::string_view text, int64_t width);

/// Printable text broken into lines that fit the page.
std::string paragraph(std::string_view text);

/// Columns two spaces apart. A row of one cell is a heading, and widens no column.
class Table {
 public:
  /// The first `text_columns` align left, and the rest right.
  explicit Table(int64_t text_columns) : text_columns_(text_columns) {}

  void add(std::vector<std::string> row);
  std::string text() const;

 private:
  int64_t text_columns_;
  std::vector<int64_t> widths_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace stridesim::report
