#include "report/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "base/text.hpp"

namespace stridesim::report {
namespace {

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) != 0x80; }

int64_t width_of(std::string_view text) { return std::ranges::count_if(text, starts_character); }

std::string in_units(int64_t bytes, double step, std::array<std::string_view, 3> units) {
  if (bytes < 1000) return counted(bytes, "byte");
  double count = as_real(bytes) / step;
  std::size_t unit = 0;
  for (; count >= 999.5 && unit + 1 < units.size(); ++unit) count /= step;
  return fmt::format(fmt::runtime(count < 999.5 ? "{:.3g} {}" : "{:.0f} {}"), count,
                     units.at(unit));
}

/// The words of `name` between its first `head` and its last `tail` bytes, then as much of its end
/// as fits. A number keeps the word before it, as in "layer.1".
std::string middle_and_end(std::string_view name, std::size_t head, std::size_t tail,
                           int64_t width) {
  constexpr std::string_view kSeparators = "/._:";
  const std::size_t in_word = name.substr(0, head).find_last_not_of("0123456789._:");
  const std::size_t start = name.substr(0, in_word + 1).find_last_of(kSeparators) + 1;
  const std::size_t end =
      std::min(name.find_first_of(kSeparators, name.size() - tail), name.size());
  const std::string middle = (start > 0 ? "…" : "") + printable(name.substr(start, end - start));
  return middle + fitted(name.substr(end), std::max<int64_t>(width - width_of(middle), 1));
}

/// For names that would look alike if they were only cut at the front.
void tell_apart(const std::set<std::string>& names, int64_t width,
                std::map<std::string, std::string>& shown) {
  const std::string& first = *names.begin();
  const std::size_t head = std::ranges::mismatch(first, *names.rbegin()).in1 - first.begin();
  std::size_t tail = first.size() - head;
  for (const std::string& name : names) {
    const auto differs = std::mismatch(first.rbegin(), first.rend(), name.rbegin(), name.rend());
    const std::size_t alike = differs.first - first.rbegin();
    tail = std::min({tail, alike, name.size() - head});
  }
  for (const std::string& name : names) shown[name] = middle_and_end(name, head, tail, width);
}

}  // namespace

std::string grouped(int64_t number) { return fmt::to_string(fmt::group_digits(number)); }

std::string traffic_text(int64_t bytes) { return in_units(bytes, 1000, {"kB", "MB", "GB"}); }

std::string capacity_text(int64_t bytes) { return in_units(bytes, 1024, {"KiB", "MiB", "GiB"}); }

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string tally(std::initializer_list<std::pair<int64_t, std::string_view>> counts) {
  std::vector<std::string> parts;
  for (const auto& [count, what] : counts) {
    if (count > 0) parts.push_back(fmt::format("{} {}", grouped(count), what));
  }
  return joined(parts, ", ");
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

void Table::add(std::vector<std::string> row) { rows_.push_back(std::move(row)); }

void Table::fit_names(int64_t width) {
  std::map<std::string, std::set<std::string>> by_end;
  for (const std::vector<std::string>& row : rows_) {
    if (row.size() > 1) by_end[fitted(row[0], width)].insert(row[0]);
  }
  std::map<std::string, std::string> shown;
  for (const auto& [end, names] : by_end) {
    shown[*names.begin()] = end;
    if (names.size() > 1) tell_apart(names, width, shown);
  }
  for (std::vector<std::string>& row : rows_) {
    if (row.size() > 1) row[0] = shown[row[0]];
  }
}

void Table::keep_first(std::size_t rows) { rows_.resize(std::min(rows_.size(), rows)); }

std::string Table::text() const {
  std::vector<int64_t> widths;
  for (const std::vector<std::string>& row : rows_) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; row.size() > 1 && i < row.size(); ++i)
      widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::string lines;
  for (const std::vector<std::string>& row : rows_) {
    std::string line;
    for (int64_t i = 0; i < std::ssize(row); ++i) {
      const std::string gap(row.size() > 1 ? widths[i] - width_of(row[i]) : 0, ' ');
      line += (i < text_columns_ ? row[i] + gap : gap + row[i]) + "  ";
    }
    lines += line.erase(line.find_last_not_of(' ') + 1) + '\n';
  }
  return lines;
}

}  // namespace stridesim::report
