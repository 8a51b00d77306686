#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/integers.hpp"

namespace stridesim::formats {

/// The cells of one line, trimmed, without a `#` comment or trailing empty cells.
using CsvRow = std::vector<std::string>;

/// Visits each row that has a cell, with its line number, and adds the line to any refusal.
/// Commas, semicolons or tabs separate cells.
void for_each_csv_row(std::string_view text,
                      const std::function<void(int64_t line, const CsvRow& row)>& visit);

}  // namespace stridesim::formats
