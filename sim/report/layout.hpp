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

/// Of traffic: "24.4 MB".
std::string traffic_text(int64_t bytes);

/// Of a buffer: "512 KiB".
std::string capacity_text(int64_t bytes);

/// "1 layer", "3 layers".
std::string counted(int64_t count, std::string_view noun);

/// "3 run, 1 failed", without the counts that are 0.
std::string tally(std::initializer_list<std::pair<int64_t, std::string_view>> counts);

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
  /// Shortens the first cell of each row, as `fitted` does, and makes it printable. Names that
  /// would then look alike keep the part in which they differ.
  void fit_names(int64_t width);
  /// Drops the later rows. After `fit_names`, the names left are distinct from the dropped ones
  /// too.
  void keep_first(std::size_t rows);
  std::string text() const;

 private:
  int64_t text_columns_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace stridesim::report
