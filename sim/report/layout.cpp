#include "report/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace stridesim::report {
namespace {

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) != 0x80; }

int64_t width_of(std::string_view text) { return std::ranges::count_if(text, starts_character); }

}  // namespace

std::string grouped(int64_t number) { return fmt::to_string(fmt::group_digits(number)); }

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string change(double value, double base) {
  if (value == base) return "=";
  if (base == 0) return "n/a";
  const double ratio = value / base;
  return ratio < 10 ? fmt::format("{:+.2f}%", (ratio - 1) * 100) : fmt::format("{:.1f}x", ratio);
}

std::string change(int64_t value, int64_t base) {
  return change(static_cast<double>(value), static_cast<double>(base));
}

std::string in_prose(std::vector<std::string> names) {
  if (names.size() == 1) return names.front();
  const std::string last = names.back();
  names.pop_back();
  return joined(names, ", ") + " and " + last;
}

std::string fitted(std::string_view text, int64_t width) {
  if (width_of(text) <= width) return printable(text);
  std::size_t start = text.size();
  for (int64_t kept = 0; kept < width - 1;) kept += starts_character(text[--start]) ? 1 : 0;
  return "…" + printable(text.substr(start));
}

std::string paragraph(std::string_view text) {
  std::string lines;
  int64_t column = 0;
  for (const std::string_view word : split(text, ' ')) {
    if (column > 0) {
      const bool fits = column + 1 + width_of(word) <= kPageWidth;
      lines += fits ? ' ' : '\n';
      column = fits ? column + 1 : 0;
    }
    lines += printable(word);
    column += width_of(word);
  }
  return lines + '\n';
}

void Table::add(std::vector<std::string> row) {
  if (row.size() > 1) {
    widths_.resize(std::max(widths_.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i)
      widths_[i] = std::max(widths_[i], width_of(row[i]));
  }
  rows_.push_back(std::move(row));
}

std::string Table::text() const {
  std::string lines;
  for (const std::vector<std::string>& row : rows_) {
    std::string line;
    for (int64_t i = 0; i < std::ssize(row); ++i) {
      const std::string gap(row.size() > 1 ? widths_[i] - width_of(row[i]) : 0, ' ');
      line += (i < text_columns_ ? row[i] + gap : gap + row[i]) + "  ";
    }
    lines += line.erase(line.find_last_not_of(' ') + 1) + '\n';
  }
  return lines;
}

}  // namespace stridesim::report
