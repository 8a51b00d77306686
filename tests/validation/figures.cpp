#include "tests/validation/figures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "tests/support/generated_docs.hpp"

namespace stridesim::validation {
namespace {

/// Two panels over one logarithmic axis of measured cycles: the prediction, and its error.
class Plot {
 public:
  explicit Plot(const std::vector<Prediction>& predictions) {
    const auto extremes = std::ranges::minmax(predictions, {}, &Prediction::measured);
    low_ = std::floor(std::log10(extremes.min.measured));
    high_ = std::ceil(std::log10(extremes.max.measured));
    const double worst_percent = 100 * std::abs(errors_of(predictions).worst.error());
    error_range_ = 5 * std::ceil(std::max(worst_percent, 1.0) / 5);
    draw_axes();
    for (const Prediction& each : predictions) {
      const double x = share(each.measured);
      point(kLeft + kSide * x, share(each.predicted));
      point(kRight + kSide * x, 0.5 + 50 * each.error() / error_range_);
    }
  }

  std::string svg(const std::string& reference) {
    label(kLeft + kSide / 2, 20, "Predicted cycles");
    label(kRight + kSide / 2, 20, "Error");
    for (const double left : {kLeft, kRight}) {
      label(left + kSide / 2, kTop + kSide + 38, "Cycles measured on " + reference);
    }
    return svg_;
  }

 private:
  static constexpr double kSide = 260;
  static constexpr double kTop = 30;
  static constexpr double kLeft = 70;
  static constexpr double kRight = 420;

  double share(int64_t cycles) const { return (std::log10(cycles) - low_) / (high_ - low_); }
  static double y_of(double share) { return kTop + kSide * (1 - share); }

  void draw_axes() {
    for (auto power = static_cast<int>(low_); power <= static_cast<int>(high_); ++power) {
      const double at = (power - low_) / (high_ - low_);
      const std::string text = fmt::format("10<tspan dy='-5' font-size='9'>{}</tspan>", power);
      for (const double left : {kLeft, kRight}) {
        line(left + kSide * at, y_of(0), left + kSide * at, y_of(1));
        label(left + kSide * at, y_of(0) + 18, text);
      }
      line(kLeft, y_of(at), kLeft + kSide, y_of(at));
      label(kLeft - 18, y_of(at) + 4, text);
    }
    line(kLeft, y_of(0), kLeft + kSide, y_of(1));
    for (const double at : {0.0, 0.5, 1.0}) {
      line(kRight, y_of(at), kRight + kSide, y_of(at));
      label(kRight - 22, y_of(at) + 4, fmt::format("{:+.0f}%", (2 * at - 1) * error_range_));
    }
  }

  void line(double x1, double y1, double x2, double y2) {
    svg_ += fmt::format("<path d='M{:.0f} {:.0f}L{:.0f} {:.0f}' stroke='#ccc'/>\n", x1, y1, x2, y2);
  }
  void label(double x, double y, const std::string& text) {
    svg_ += fmt::format("<text x='{:.0f}' y='{:.0f}'>{}</text>\n", x, y, text);
  }
  void point(double x, double height) {
    svg_ += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='2.5'/>\n", x, y_of(height));
  }

  double low_ = 0;
  double high_ = 0;
  double error_range_ = 0;  ///< In percent.
  std::string svg_;
};

}  // namespace

int64_t Row::operator[](const std::string& column) const { return parse_integer(text(column)); }

std::vector<Row> read_table(const std::string& name) {
  const std::string text = read_file("tests/validation/data/" + name, kLargest);
  const std::vector<std::string_view> lines = split(trimmed(text), '\n');
  const std::vector<std::string_view> columns = split(trimmed(lines.front()), ',');
  std::vector<Row> rows(lines.size() - 1);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::vector<std::string_view> cells = split(trimmed(lines[i + 1]), ',');
    for (std::size_t column = 0; column < columns.size(); ++column) {
      rows[i].cells.emplace(columns[column], cells.at(column));
    }
  }
  return rows;
}

Errors errors_of(const std::vector<Prediction>& predictions) {
  const auto magnitude = [](const Prediction& each) { return std::abs(each.error()); };
  Errors errors{.worst = std::ranges::max(predictions, {}, magnitude)};
  for (const Prediction& each : predictions) {
    errors.mean += magnitude(each) / static_cast<double>(predictions.size());
  }
  return errors;
}

void expect_in_page(const std::string& section, const std::string& content) {
  test::expect_generated_section("docs/validation.md", section, content);
}

void expect_summary_in_page(const std::string& section, const std::string& reference,
                            const std::vector<Prediction>& predictions) {
  const Errors errors = errors_of(predictions);
  expect_in_page(
      section, fmt::format("Against {}, over {} cases: mean error {:.1f}%, worst {:+.1f}% ({}).\n",
                           reference, predictions.size(), 100 * errors.mean,
                           100 * errors.worst.error(), errors.worst.name));
  test::expect_generated_section("docs/images/" + section + ".svg", "plot",
                                 Plot(predictions).svg(reference));
}

}  // namespace stridesim::validation
