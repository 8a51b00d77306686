#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/integers.hpp"

// Reading the reference tables, and setting predictions beside them in docs/validation.md.
namespace stridesim::validation {

/// A line of a table in tests/validation/data, by column name.
struct Row {
  std::map<std::string, std::string> cells;

  const std::string& text(const std::string& column) const { return cells.at(column); }
  int64_t operator[](const std::string& column) const;
};

std::vector<Row> read_table(const std::string& name);

struct Prediction {
  std::string name;
  int64_t predicted = 0;
  int64_t measured = 0;

  double error() const {
    return static_cast<double>(predicted) / static_cast<double>(measured) - 1;
  }
};

struct Errors {
  double mean = 0;  ///< Of the magnitudes.
  Prediction worst;
};

Errors errors_of(const std::vector<Prediction>& predictions);

/// Holds a generated section of the page to `content`.
void expect_in_page(const std::string& section, const std::string& content);

/// Holds the page's summary of `predictions`, and its plot of them, up to date.
void expect_summary_in_page(const std::string& section, const std::string& reference,
                            const std::vector<Prediction>& predictions);

}  // namespace stridesim::validation
