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

/// From the word at `position`, and the end.
std::string from_word(std::string_view name, std::size_t position, int64_t width) {
  const std::size_t separator =
      position == 0 ? std::string_view::npos : name.find_last_of("/._:", position - 1);
  const std::string_view rest = name.substr(separator + 1);
  const std::string cut = rest.size() < name.size() ? "…" : "";
  if (width_of(rest) < width) return cut + printable(rest);
  std::size_t end = 0;
  for (int64_t kept = 0; kept < width / 2; kept += starts_character(rest[end]) ? 1 : 0) ++end;
  return cut + printable(rest.substr(0, end)) + fitted(rest, width - width / 2 - 1);
}

/// For sorted names that all end alike. Any that still cannot be told apart stay whole.
void tell_apart(const std::set<std::string>& names, int64_t width,
                std::map<std::string, std::string>& shown) {
  const std::string& first = *names.begin();
  const auto common = std::ranges::mismatch(first, *names.rbegin()).in1 - first.begin();
  std::map<std::string, int> uses;
  for (const std::string& name : names) ++uses[shown[name] = from_word(name, common, width)];
  for (const std::string& name : names) {
    if (uses[shown[name]] > 1) shown[name] = printable(name);
  }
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
