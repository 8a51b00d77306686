#include "formats/csv.hpp"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "base/error.hpp"
#include "base/text.hpp"

namespace stridesim::formats {
namespace {

constexpr std::size_t kLineLimitBytes = 65'536;

/// With line feeds for line ends, and spaces for byte-order marks and non-breaking spaces.
std::string plain_text(std::string_view text) {
  using Change = std::pair<std::string_view, char>;
  constexpr std::array kChanges{Change{"\r\n", '\n'}, Change{"\r", '\n'}, Change{"\u00A0", ' '},
                                Change{"\uFEFF", ' '}};
  std::string plain;
  while (!text.empty()) {
    const auto* change = std::ranges::find_if(
        kChanges, [&](const Change& candidate) { return text.starts_with(candidate.first); });
    const bool found = change != kChanges.end();
    plain += found ? change->second : text.front();
    text.remove_prefix(found ? change->first.size() : 1);
  }
  return plain;
}

void add_cell(void* data, std::size_t size, void* row) {
  static_cast<CsvRow*>(row)->emplace_back(trimmed({static_cast<const char*>(data), size}));
}

CsvRow cells_of(std::string_view line, char separator) {
  csv_parser parser{};
  csv_init(&parser, 0);
  const std::unique_ptr<csv_parser, decltype(&csv_free)> cleanup(&parser, csv_free);
  csv_set_delim(&parser, separator);
  CsvRow row;
  const std::size_t parsed = csv_parse(&parser, line.data(), line.size(), add_cell, nullptr, &row);
  if (parsed != line.size()) throw std::bad_alloc();  // A lenient parser has no other failure.
  csv_fini(&parser, add_cell, nullptr, &row);

  row.erase(
      std::ranges::find_if(row, [](const std::string& cell) { return cell.starts_with('#'); }),
      row.end());
  while (!row.empty() && row.back().empty()) row.pop_back();
  return row;
}

/// Split by whichever separator gives the most filled cells, since a title may hold another one.
CsvRow cells_of(std::string_view line) {
  if (line.size() > kLineLimitBytes) {
    throw Error("", fmt::format("it is past the limit of {} bytes a line", kLineLimitBytes));
  }
  const std::size_t start = line.find_first_not_of(",;\t \"");
  if (start == std::string_view::npos || line[start] == '#') return {};
  const std::array rows{cells_of(line, ','), cells_of(line, ';'), cells_of(line, '\t')};
  return *std::ranges::max_element(
      rows, {}, [](const CsvRow& row) { return std::ssize(row) - std::ranges::count(row, ""); });
}

}  // namespace

void for_each_csv_row(std::string_view text,
                      const std::function<void(int64_t line, const CsvRow& row)>& visit) {
  if (text.find('\0') != std::string_view::npos) {
    throw Error("", "it is not plain text; save it as CSV in UTF-8");
  }
  const std::string plain = plain_text(text);
  int64_t number = 0;
  for (const std::string_view line : split(plain, '\n')) {
    ++number;
    if (line.empty()) continue;
    within(fmt::format("line {}", number), [&] {
      if (const CsvRow row = cells_of(line); !row.empty()) visit(number, row);
    });
  }
}

}  // namespace stridesim::formats
