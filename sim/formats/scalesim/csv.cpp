#include "formats/scalesim/csv.hpp"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/error.hpp"
#include "base/lines.hpp"
#include "base/text.hpp"

namespace stridesim::formats {
namespace {

constexpr std::size_t kLineLimitBytes = 65'536;

struct SplitLine {
  CsvRow cells;
  bool ends_in_quotes = false;
};

void add_cell(void* data, std::size_t size, void* line) {
  static_cast<SplitLine*>(line)->cells.emplace_back(
      trimmed({static_cast<const char*>(data), size}));
}

void end_row(int /*terminator*/, void* line) {
  static_cast<SplitLine*>(line)->ends_in_quotes = false;
}

SplitLine split_at(std::string_view line, char separator) {
  csv_parser parser{};
  csv_init(&parser, 0);
  const std::unique_ptr<csv_parser, decltype(&csv_free)> cleanup(&parser, csv_free);
  csv_set_delim(&parser, separator);
  // After an odd number of quotes, a line feed that ends no row is inside a quoted cell.
  SplitLine result{.ends_in_quotes = std::ranges::count(line, '"') % 2 == 1};
  const std::string text = std::string(line) + '\n';
  const std::size_t parsed =
      csv_parse(&parser, text.data(), text.size(), add_cell, end_row, &result);
  if (parsed != text.size()) throw std::bad_alloc();  // A lenient parser has no other failure.
  csv_fini(&parser, add_cell, nullptr, &result);

  CsvRow& row = result.cells;
  const auto comment =
      std::ranges::find_if(row, [](const std::string& cell) { return cell.starts_with('#'); });
  if (comment != row.end()) result.ends_in_quotes = false;
  row.erase(comment, row.end());
  while (!row.empty() && row.back().empty()) row.pop_back();
  return result;
}

/// Split by whichever separator gives the most filled cells, since a title may hold another one.
CsvRow cells_of(std::string_view line) {
  if (line.size() > kLineLimitBytes) {
    throw Error("", fmt::format("it is past the limit of {} bytes a line", kLineLimitBytes));
  }
  const std::size_t start = line.find_first_not_of(",;\t \"");
  if (start == std::string_view::npos || line[start] == '#') return {};
  const std::array splits{split_at(line, ','), split_at(line, ';'), split_at(line, '\t')};
  const SplitLine& best = *std::ranges::max_element(splits, {}, [](const SplitLine& candidate) {
    return std::ssize(candidate.cells) - std::ranges::count(candidate.cells, "");
  });
  if (best.ends_in_quotes) {
    throw Error(
        "", "a quoted cell does not end on this line; remove its line break or close the quote");
  }
  return best.cells;
}

}  // namespace

void for_each_csv_row(std::string_view text,
                      const std::function<void(int64_t line, const CsvRow& row)>& visit) {
  for_each_line(text, [&](int64_t number, std::string_view line) {
    if (const CsvRow row = cells_of(with_plain_spaces(line)); !row.empty()) visit(number, row);
  });
}

}  // namespace stridesim::formats
